import { spawn } from "node:child_process";
import { once } from "node:events";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { createInterface } from "node:readline";
import type { Locator, Page } from "@playwright/test";
import { ask, test as base, expect, expectAccessible } from "./fixtures";

type Gateway = { url: string; token: string; user: (...call: string[]) => Promise<string>; end: () => void };

/** A real OpenClaw, and its own user, from tests/real_gateway.py. */
const test = base.extend<{ version: string; gateway: Gateway }>({
  version: ["", { option: true }],
  gateway: async ({ version }, use) => {
    const python = spawn("../.venv/bin/python", ["../tests/real_gateway.py", version], {
      stdio: ["pipe", "pipe", "inherit"],
    });
    const ended = once(python, "exit");
    const lines = createInterface(python.stdout)[Symbol.asyncIterator]();
    const next = async () => JSON.parse((await lines.next()).value);
    const user = (...call: string[]) => {
      python.stdin.write(`${JSON.stringify(call)}\n`);
      return next();
    };
    try {
      await use({ ...(await next()), user, end: () => python.stdin.end() });
    } finally {
      python.stdin.end();
      await ended;
    }
  },
});

const open = (page: Page, tab: string) => page.getByRole("tab", { name: tab }).click();
const row = (page: Page, list: string, text: string) =>
  page.getByRole("region", { name: list, exact: true }).getByRole("listitem").filter({ hasText: text });

const entries = (page: Page) => page.getByRole("tabpanel").getByRole("listitem");

async function confirm(within: Locator, button: string) {
  await within.getByRole("button", { name: button, exact: true }).click();
  const dialog = within.page().getByRole("dialog");
  await dialog.getByRole("button", { name: "Yes, do it" }).click();
  await expect(dialog).toBeHidden({ timeout: 60_000 });
}

test("a simulated gateway shows beside our own runs, and read-only mode hides its approvals", async ({
  page,
  server,
}) => {
  await ask(page, "Mail Ada");
  await page.getByRole("link", { name: "Cockpit" }).click();
  const ours = row(page, "Warning", "send_mail");
  await confirm(ours, "Approve");
  await expect(page.getByRole("heading", { name: "Nothing needs you" })).toBeVisible();

  await open(page, "Gateway");
  await page.getByRole("button", { name: /^approvals/ }).click();
  await expect(page.getByRole("note")).toContainText("The gateway is simulated");
  await expectAccessible(page);
  await open(page, "Attention");
  await page.getByRole("button", { name: /Show \d+ more/ }).click();
  const hook = row(page, "Warning", "hooks.example");
  await hook.getByRole("button", { name: "Approve" }).press("Enter");
  await expect(page.getByRole("dialog")).toContainText(/hooks.example.*exec.approval.resolve.*allow-once/s);
  await expectAccessible(page);
  await expect(page.getByRole("button", { name: "Cancel" })).toBeFocused();
  await page.keyboard.press("Enter");
  await expect(hook.getByRole("button", { name: "Approve" })).toBeFocused();
  await confirm(hook, "Deny");
  await expect(hook).toBeHidden();

  await open(page, "Admin");
  await page.getByRole("link", { name: "cron.list" }).click();
  await page.getByRole("textbox", { name: "Its arguments" }).press("Control+Enter");
  await expect(page.getByRole("region", { name: "The gateway's answer" })).toContainText("Morning briefing");
  await open(page, "Audit trail");
  await page.getByRole("combobox", { name: "Outcome" }).selectOption("done");
  await expect(entries(page)).toHaveText([/cron.list/, /exec.approval.resolve/]);
  await entries(page).last().click();
  await expect(page.getByRole("region", { name: "Its arguments" })).toContainText("deny");

  await open(page, "Timeline");
  await page.getByRole("searchbox", { name: "Search the timeline" }).fill("send_mail");
  await expect(entries(page).filter({ hasText: "Simulated" })).toHaveCount(0);
  await expect(entries(page).first()).toContainText("send_mail");

  writeFileSync(join(server.home, ".env"), "TALLYCLAW_READ_ONLY=true\nTALLYCLAW_COCKPIT__SIMULATE=approvals\n");
  await server.restart();
  await page.emulateMedia({ colorScheme: "dark" });
  await page.setViewportSize({ width: 375, height: 900 });
  await open(page, "Now");
  await page.reload();
  await expect(page.getByRole("region", { name: "Approvals" })).toContainText(/Unavailable.*read-only/is);
  await expect(row(page, "Schedules", "Morning")).toBeVisible();
  await expect(page.getByRole("button", { name: "Run now" })).toHaveCount(0);
  await expectAccessible(page);
});

for (const version of ["2026.6.11", "2026.9.6"]) {
  test.describe(`OpenClaw ${version}`, () => {
    test.use({ version });
    test.slow();

    test("is watched, steered, and found again after a restart", async ({ page, server, gateway }) => {
      const patiently = expect.configure({ timeout: 90_000 });
      const received: Promise<string>[] = [];
      page.on("response", (each) => each.url().includes("/api/") && received.push(each.text().catch(String)));
      await page.goto(`${server.url}/#/cockpit/gateway`);
      await page.getByRole("textbox", { name: "Address" }).fill(gateway.url);
      await page.locator("input[type=password]").fill(gateway.token);
      await page.keyboard.press("Enter");
      await patiently(page.getByRole("definition").filter({ hasText: version })).toBeVisible();

      await open(page, "Now");
      await gateway.user("add_cron_job", "<img src=/fetched> Nightly");
      await gateway.user("ask_approval", "ops", "echo approved");
      await gateway.user("start_long_run", "long");
      const long = row(page, "Chats", "").filter({ has: page.locator("a[href$=long]") });
      await patiently(long).toContainText("Working");
      await patiently(row(page, "Chats", "echo approved")).toContainText("Needs you");
      await confirm(row(page, "Approvals", "echo approved"), "Approve");
      await confirm(long, "Stop");
      const nightly = row(page, "Schedules", "<img src=/fetched> Nightly");
      await confirm(nightly, "Run now");
      await patiently(nightly).toContainText("Last run: Done");
      await expect(row(page, "Approvals", "")).toHaveCount(0);
      await expect(long).not.toContainText("Working");

      await page.goto(`${server.url}/#/cockpit/admin?method=gateway.restart.request`);
      await confirm(page.locator("main"), "Review and send");
      // It may be back within a second, so only the timeline is sure to show that it was gone.
      await open(page, "Timeline");
      await patiently(entries(page)).toContainText([/Connected/, /gateway is down/, /Run aborted/, /Connected/]);
      await expect(entries(page)).toContainText([/Tool finished: exec/]);
      await open(page, "Now");
      await gateway.user("add_cron_job", "Afterwards");
      await patiently(row(page, "Schedules", "Afterwards")).toBeVisible();
      await expect(nightly).not.toContainText("Stale");

      gateway.end();
      await expect(page.getByRole("link", { name: "Gateway down" })).toBeVisible();
      await expect(nightly).toContainText("Stale");
      const all = (await Promise.all(received)).join("\n");
      expect(all.includes(gateway.token)).toBe(false);
      expect(all.includes('"name":"openclaw_gateway_token","value":"••••"')).toBe(true);
    });
  });
}
