import { mkdirSync, readdirSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { ask, expect, expectAccessible, RIDES, TOKEN, test } from "./fixtures";

test.use({ timezoneId: "Asia/Tokyo" });

let folder = "";
test.beforeEach(() => {
  folder = join(tmpdir(), `tallyclaw-exports-${process.pid}`);
  mkdirSync(folder, { recursive: true });
});
test.afterEach(() => rmSync(folder, { recursive: true }));

test("an answer is scheduled, tells what moved and what broke, and a proposal waits for its owner", async ({
  page,
  server,
}) => {
  const button = (name: string) => page.getByRole("button", { name, exact: true });
  const rides = join(folder, "rides.csv");
  writeFileSync(rides, RIDES);
  await page.request.post(`${server.url}/api/datasets`, {
    headers: { authorization: `Bearer ${TOKEN}` },
    data: { location: rides },
  });
  await page.reload();
  await ask(page, "What do the fares come to?");
  await button("Schedule").click();

  await expect(page.getByRole("combobox", { name: "Answer or report" })).toHaveValue("What do the fares come to?");
  await page.getByText("Thu", { exact: true }).click();
  await page.getByLabel("Time of day").fill("08:30");
  const preview = page.getByRole("status", { name: "Next times" });
  await expect(preview).toContainText(/Every Monday and Thursday at 08:30 \(Asia\/Tokyo\)(Mon|Thu),.*08:30/);
  await page.getByLabel("How often").selectOption("cron");
  await expect(page.getByLabel("Cron expression")).toHaveValue("30 8 * * 1,4");
  await page.getByLabel("Cron expression").fill("0 25 * * *");
  await expect(page.getByRole("alert")).toContainText("The hour");
  await page.getByLabel("How often").selectOption("weekly");
  await page.getByRole("radio", { name: "When a figure crosses a line" }).check();
  await expect(page.getByText("It was 1,234 in the original.")).toBeVisible();
  await page.getByLabel("Value").fill("1500");
  await button("Add a place").click();
  await page.getByRole("menuitem", { name: "A folder" }).click();
  await page.getByLabel("Its full path").fill("out");
  await button("Make the autopilot").click();
  await expect(page.getByRole("alert")).toContainText('path of the folder "out"');
  await page.getByLabel("Its full path").fill(join(folder, "out"));
  await expectAccessible(page);
  await page.keyboard.press("Enter");

  await button("Run now").click();
  await expect(page.getByText("It has had nothing to tell so far.")).toBeVisible();
  await expect(page.getByText("is not above 1,500")).toBeVisible();
  writeFileSync(rides, `${RIDES}Bronx,400\n`);
  await page.getByRole("link", { name: "All autopilots" }).click();
  await button("Run now").click();
  await expect(page.getByRole("article")).toContainText("1 new");
  await page.reload();
  await expect(page.getByRole("link", { name: "Autopilots 1 unread" })).toBeVisible();
  await page.getByRole("link", { name: /is now above 1,500/ }).click();
  await expect(page.getByRole("row", { name: /Bronx/ }).first()).toContainText("+400");
  await expect(page.getByRole("link", { name: "Autopilots", exact: true })).toBeVisible();
  expect(readdirSync(join(folder, "out"))).toHaveLength(1);
  await page.emulateMedia({ colorScheme: "dark" });
  await page.setViewportSize({ width: 375, height: 800 });
  await expect(page.getByRole("button", { name: "1,634 Verified" })).toBeVisible();
  await expectAccessible(page);
  await page.setViewportSize({ width: 1440, height: 900 });

  rmSync(rides);
  await button("Run now").click();
  await expect(page.getByRole("article").first()).toContainText("Data is missing");
  await page.getByRole("tab", { name: "History" }).click();
  await page.getByRole("button", { name: /Nothing to tell/ }).click();
  await expect(page.getByRole("region", { name: "Log" })).toContainText("held the news back");
  await button("Pause").click();
  await expect(page.getByText("Paused", { exact: true })).toBeVisible();
  await button("Resume").click();
  await expect(button("Pause")).toBeVisible();

  writeFileSync(rides, RIDES);
  await button("Edit").click();
  await expect(page.getByLabel("Value")).toHaveValue("1,500");
  await page.getByRole("radio", { name: "Ask a question" }).check();
  await page.getByRole("textbox", { name: "Question" }).fill("Mail Ada");
  await page.getByRole("radio", { name: "Each time" }).check();
  await button("Save").click();
  await button("Run now").click();
  const proposal = page.getByRole("region", { name: "Needs you" });
  await expect(proposal).toContainText(/to: ada\\u\{202e\}.*expires in (60 minutes|1 hour)/);
  expect(readdirSync(server.home)).not.toContain("outbox");
  await button("Approve").click();
  await expect(page.getByText("You said: Sent.")).toBeVisible();
  await button("Delete").click();
  await page.getByRole("dialog").getByRole("button", { name: "Delete" }).click();
  await expect(page.getByText("Press Schedule under any answer")).toBeVisible();

  await page.getByRole("link", { name: "What do the fares come to?" }).click();
  await ask(page, "Send me this every Monday at 9");
  await expect(proposal).toContainText(/Make this autopilot\?.*Europe\/Berlin/);
  await button("Make the autopilot").click();
  await page.getByRole("link", { name: "Autopilots" }).click();
  await expect(page.getByRole("article", { name: "Monday fares" })).toContainText("Every Monday at 09:00");
});
