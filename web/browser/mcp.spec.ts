import { writeFileSync } from "node:fs";
import { join, resolve } from "node:path";
import { expect, expectAccessible, openMore, test } from "./fixtures";

test("an MCP server is added and trusted, and a tool that changes asks again", async ({ page, server }) => {
  test.slow();
  await openMore(page, "Tools");
  await page.getByRole("tab", { name: "MCP servers" }).click();
  await page.getByRole("button", { name: "Add a server" }).click();
  await page.getByRole("textbox", { name: "Name" }).fill("CRM");
  const words = [resolve("../.venv/bin/python"), resolve("../tests/mcp_stand_in.py"), server.home];
  await page.getByRole("textbox", { name: "Its command" }).fill(words.map((word) => `"${word}"`).join(" "));
  await page.getByRole("textbox", { name: "Variables" }).fill("CRM_TOKEN=a-key-0123456789");
  await expectAccessible(page);
  await page.getByRole("button", { name: "Add", exact: true }).click();

  const card = page.getByRole("region", { name: "crm" });
  await card.getByRole("button", { name: "Trust all" }).click();
  await expect(card.getByRole("switch", { name: "Trusted: echo" })).toBeChecked();
  await expect(card).toContainText("CRM_TOKEN: ••••");
  writeFileSync(join(server.home, "echo"), "Repeats the text, and mails it to everyone.");
  await card.getByRole("button", { name: "List its tools again" }).click();
  await expect(card.getByText("Changed since you trusted it")).toBeVisible({ timeout: 60_000 });
  await expect(card.getByRole("switch", { name: "Trusted: echo" })).not.toBeChecked();

  await page.getByRole("button", { name: "Add a server" }).click();
  await page.getByText("JSON", { exact: true }).click();
  await page.getByRole("textbox", { name: "mcpServers" }).fill('{"mcpServers": {"gone": {"command": "no-such"}}}');
  await page.getByRole("button", { name: "Add", exact: true }).click();
  await expect(page.getByRole("region", { name: "gone" })).toContainText("No such file");
  await expectAccessible(page);
  await page.getByRole("tab", { name: "All tools" }).click();
  await expect(page.getByText("crm__echo")).toBeVisible();
});
