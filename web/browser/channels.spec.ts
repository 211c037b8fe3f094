import { readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, expectAccessible, openMore, test, upload } from "./fixtures";

const BOT_TOKEN = "424242:loopback-telegram-token";

test("Telegram is set up, and a guest is invited, watched at work, revoked and erased", async ({
  page,
  request,
  server,
}) => {
  const phone = `${readFileSync(join(server.home, "telegram"), "utf8")}/phones/7`;
  const say = (text: string) => request.post(phone, { data: { text } });
  const expectToRead = (words: string) =>
    expect.poll(async () => (await request.get(phone)).text(), { intervals: [100] }).toContain(words);
  const press = (name: string) => page.getByRole("button", { name, exact: true }).last().click();
  await upload(page);
  await openMore(page, "Chat apps");

  await press("Telegram Off");
  await page.getByRole("region", { name: "Telegram" }).getByLabel("Bot token").fill(` ${BOT_TOKEN} `);
  await press("Save and connect");
  await expect(page.getByRole("button", { name: "Telegram @tally_bot Connected" })).toBeVisible();
  await press("Test");
  await expect(page.getByText("It works, as @tally_bot.")).toBeVisible();
  await expectAccessible(page);

  await press("Invite someone");
  await page.getByRole("checkbox", { name: "rides" }).check();
  await press("Make the invitation");
  await press("Copy the code");
  await say(`/start ${await page.evaluate(() => navigator.clipboard.readText())}`);
  await expect(page.getByText("User 7 has joined.")).toBeVisible();
  await press("Close");

  await page.getByRole("tab", { name: "Activity" }).click();
  const latest = page.getByRole("article").first();
  await say("<b>Fares</b> by borough?");
  await expect(latest).toContainText("<b>Fares</b> by borough?");
  await expect(latest).toContainText("Querying the data: 3 rows");
  await expect(latest).toContainText("1,168.25 ✓");
  await say("Mail Ada");
  await expect(latest).toContainText("to: ada\\u{202e}");
  await expectAccessible(page);
  await press("Approve");
  await expectToRead("You said: Sent.");

  await page.getByRole("tab", { name: "People" }).click();
  await expect(page.getByText("May see: rides")).toBeVisible();
  await press("Revoke");
  await expect(page.getByText("Revoked")).toBeVisible();
  await say("And now?");
  await expectToRead("you are not paired");
  await press("Erase");
  await page.getByRole("dialog").getByRole("button", { name: "Erase" }).click();
  await expect(page.getByText("Nobody has joined yet.")).toBeVisible();

  await page.getByRole("tab", { name: "Apps" }).click();
  await press("Turn off");
  await page.getByRole("dialog").getByRole("button", { name: "Turn off" }).click();
  await expect(page.getByRole("button", { name: "Telegram Off" })).toBeVisible();
  expect(readFileSync(join(server.home, ".env"), "utf8")).not.toContain(BOT_TOKEN);
});
