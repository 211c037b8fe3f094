import { mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { ask, expect, expectAccessible, openMore, test } from "./fixtures";

const VAT = `from tallyclaw.extend import tool

@tool(effect="read", approval=False, roles=["analyst"])
def with_vat(net: float) -> str:
    """Add <b>VAT</b> to a net amount."""
    return "It is with VAT now"
`;

test("a tool's file shows on the page, and is turned off in one chat", async ({ page, server }) => {
  await openMore(page, "Tools");
  await expect(page.getByRole("region", { name: "data", exact: true })).toContainText("Always on");
  mkdirSync(join(server.home, "tools"));
  writeFileSync(join(server.home, "tools", "vat.py"), VAT);
  writeFileSync(join(server.home, "tools", "torn.py"), "\nimport what_is_not_there");
  const custom = page.getByRole("region", { name: "custom", exact: true });
  await expect(custom).toContainText("vat.py · Only reads · Agents: analyst");
  await expect(custom).toContainText("Add <b>VAT</b>");
  await expect(page.getByRole("note")).toContainText(/torn.py .*what_is_not_there.*line 2/);

  await page.getByRole("link", { name: "New chat" }).click();
  await ask(page, "Add the VAT");
  await expect(page.getByText("You said: It is with VAT now")).toBeVisible();
  await page.getByRole("link", { name: "Turn them on or off here" }).click();
  await page.getByRole("textbox", { name: "Find a tool" }).fill("vat");
  const tool = page.getByRole("switch", { name: "with_vat" });
  await expect(tool).toBeEnabled();
  await page.locator("label", { has: tool }).click();
  await expect(tool).not.toBeChecked();
  await expectAccessible(page);

  await page.goBack();
  await ask(page, "Add the VAT");
  await expect(page.getByText(/You said: There is no tool "with_vat"/)).toBeVisible();
});
