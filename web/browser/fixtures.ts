import { spawn } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { createInterface } from "node:readline";
import AxeBuilder from "@axe-core/playwright";
import { test as base, expect, type Page } from "@playwright/test";

export { expect };

export const TOKEN = "a-token-that-only-tests-use-0123456789";
export const RIDES =
  "borough,fare\nQueens,30.5\nQueens,24\nBronx,11.25\nManhattan,900\nManhattan,255.75\nManhattan,12.5\n";

type Server = { url: string; home: string; release: (name: string) => void; restart: () => Promise<void> };

/** Each test has a server of its own, whose scripted model is in tests/console_server.py. */
export const test = base.extend<{ server: Server; signedIn: boolean }, { tell: (line: string) => Promise<string> }>({
  signedIn: [true, { option: true }],
  tell: [
    // biome-ignore lint/correctness/noEmptyPattern: Playwright reads a fixture's needs from this pattern
    async ({}, use) => {
      const env = { PATH: process.env.PATH, TALLYCLAW_TOKEN: TOKEN };
      const servers = spawn("../.venv/bin/python", ["../tests/console_server.py"], {
        env,
        stdio: ["pipe", "pipe", "inherit"],
      });
      const replies = createInterface(servers.stdout)[Symbol.asyncIterator]();
      await use(async (line) => {
        servers.stdin.write(`${line}\n`);
        return (await replies.next()).value;
      });
      servers.stdin.end();
      await once(servers, "exit");
    },
    { scope: "worker" },
  ],
  server: async ({ tell }, use) => {
    const home = mkdtempSync(join(tmpdir(), "tallyclaw-"));
    const first = await tell(home);
    const url = /http:\/\/[\d.:]+\d/.exec(first)?.[0];
    if (!url) throw new Error(first);
    const restart = async () => expect(await tell(new URL(url).port)).toContain(url);
    await use({ url, home, restart, release: (name) => writeFileSync(join(home, name), "") });
    await tell("");
    rmSync(home, { recursive: true });
  },
  page: async ({ page, context, server, signedIn }, use) => {
    const faults: string[] = [];
    context.on("weberror", (error) => faults.push(error.error().message));
    // In a previewed page, the policy is meant to refuse things.
    context.on("console", (message) => {
      const isPreviewed = /srcdoc|\/frame/.test(message.location().url);
      if (/Content.Security.Policy/i.test(message.text()) && !isPreviewed) faults.push(message.text());
    });
    context.on("request", (request) => {
      if (request.frame().parentFrame()) return;
      if (!/^(blob:|\/(api\/|assets\/|$))/.test(request.url().replace(server.url, "").split("#")[0] ?? ""))
        faults.push(request.url());
    });
    // axe's blank page and a preview's frame have no storage.
    const signIn = (token: string) => location.host && top === self && localStorage.setItem("tallyclaw.token", token);
    if (signedIn) await context.addInitScript(signIn, TOKEN);
    await page.goto(server.url);
    await use(page);
    expect(faults).toEqual([]);
  },
});

export async function upload(page: Page, name = "rides.csv", content = RIDES) {
  await page
    .locator("input[type=file]")
    .first()
    .setInputFiles({ name, mimeType: "text/csv", buffer: Buffer.from(content) });
  await expect(page.getByRole("checkbox", { name: name.split(".")[0] })).toBeChecked();
}

export async function ask(page: Page, question: string) {
  await page.getByRole("textbox", { name: "Your question" }).fill(question);
  await page.keyboard.press("Enter");
  await expect(
    page.locator(".question, section[aria-label='Waiting in line'] li").getByText(question).last(),
  ).toBeVisible();
}

export async function expectAccessible(page: Page) {
  await expect(page.getByRole("status", { name: "Loading" })).toHaveCount(0);
  // Colours are measured, so nothing may be in the middle of fading in.
  await page.waitForTimeout(400);
  // Only frames need the slower way, in which axe opens a second page.
  const axe = new AxeBuilder({ page }).setLegacyMode(page.frames().length === 1);
  const { violations } = await axe.options({ resultTypes: ["violations"] }).analyze();
  const serious = violations.filter(({ impact }) => impact === "serious" || impact === "critical");
  expect(serious.flatMap(({ id, nodes }) => nodes.map((node) => `${id}: ${node.html} ${node.failureSummary}`))).toEqual(
    [],
  );
  expect(
    await page.evaluate(() =>
      [...document.querySelectorAll("html, .page")].some((each) => each.scrollWidth > each.clientWidth),
    ),
  ).toBe(false);
}

/** A page that the navigation keeps under "More". */
export async function openMore(page: Page, name: string) {
  const navigation = page.getByRole("navigation");
  const more = navigation.getByRole("button", { name: "More", exact: true });
  if ((await more.getAttribute("aria-expanded")) === "false") await more.click();
  await navigation.getByRole("link", { name, exact: true }).click();
}
