import { appendFileSync } from "node:fs";
import { join } from "node:path";
import { ask, expect, expectAccessible, openMore, test, upload } from "./fixtures";

test("what is said in a chat is remembered, searched, edited and forgotten", async ({ page, server }) => {
  await upload(page);
  await ask(page, "I prefer <b>euros</b>.");
  await expect(page.getByText("Remembered: I prefer <b>euros</b>.")).toBeVisible();
  appendFileSync(join(server.home, "memory", "SOULS.md"), "- Call me Ada.\n");

  await openMore(page, "Memory");
  const memories = page.getByRole("article");
  await expect(memories).toContainText(["Call me Ada.", "I prefer <b>euros</b>."]);
  await page.getByLabel("Something to remember").fill("Our fiscal year starts in April.");
  await page.getByRole("button", { name: "Remember" }).click();
  const knowledge = page.getByRole("region", { name: "Knowledge" });
  await knowledge.getByRole("button", { name: "Edit" }).click();
  await knowledge.getByRole("textbox").fill("Our fiscal year starts in July.");
  await knowledge.getByRole("button", { name: "Save" }).click();
  await expect(knowledge).toContainText("July");
  const learning = page.getByRole("switch", { name: "Learn how I like answers shown" });
  await learning.click();
  await expect(learning).toBeChecked();
  await expectAccessible(page);

  await page.getByRole("searchbox", { name: "Search memory" }).fill("euro");
  await expect(memories).toHaveCount(1);
  await memories.getByRole("button", { name: "Forget" }).click();
  await expect(page.getByText("Nothing in memory fits.")).toBeVisible();
});
