import { readFileSync } from "node:fs";
import { join } from "node:path";
import { ask, expect, expectAccessible, TOKEN, test, upload } from "./fixtures";

test.describe("another browser", () => {
  test.use({ signedIn: false });

  test("signs in by pasting the token, and stays signed in", async ({ page }) => {
    await page.getByLabel("Token").fill("wrong");
    await page.keyboard.press("Enter");
    await expect(page.getByText("That is not the token.")).toBeVisible();
    await expectAccessible(page);
    await page.getByLabel("Token").fill(` ${TOKEN} `);
    await page.keyboard.press("Enter");
    await expect(page.getByRole("heading", { name: "Ask about your data" })).toBeVisible();
    await page.reload();
    await page.getByRole("button", { name: "中文" }).click();
    await expect(page.getByRole("heading", { name: "向你的数据提问" })).toBeVisible();
  });
});

test("pasted cells become a table, whose doubt is settled and whose guesses can be changed", async ({ page }) => {
  await page.evaluate(() => navigator.clipboard.writeText("day\tcode\n03/04/2025\t12\n05/06/2025\t34\n"));
  await page.getByRole("textbox", { name: "Your question" }).press("Control+V");
  await page.getByRole("button", { name: /3 April/ }).click();
  await page.getByRole("link", { name: "how it was read" }).click();
  await expect(page.getByRole("cell", { name: "2025-04-03" })).toBeVisible();
  await page.getByRole("combobox", { name: "Dates" }).selectOption("mdy");
  await page.getByRole("button", { name: "Read it again" }).click();
  await expect(page.getByRole("cell", { name: "2025-03-04" })).toBeVisible();
});

test("a key is checked, and a model picked from the provider's list, before they are saved", async ({
  page,
  server,
}) => {
  await page.getByRole("link", { name: "Settings" }).click();
  await page.getByRole("combobox", { name: "Provider" }).selectOption("anthropic");
  const check = page.getByRole("button", { name: "Check, and list" });
  await page.getByLabel("API key").fill("a-bad-key");
  await check.click();
  await expect(page.getByRole("alert")).toContainText("refused");
  await expect(page.getByRole("button", { name: "Save" })).toBeDisabled();
  await page.getByLabel("API key").fill("the-good-key-0123456789");
  await check.click();
  await page.getByLabel("Model name").first().click();
  await page.getByRole("option", { name: "small" }).click();
  await page.getByRole("button", { name: "Save" }).click();
  await expect(page.getByText("In force: anthropic:small")).toBeVisible();
  await expect(page.getByLabel("API key")).toHaveAttribute("placeholder", "••••6789");
  expect(readFileSync(join(server.home, ".env"), "utf8")).toContain("the-good-key");
});

test("the navigation keeps the rarer pages folded away, but for the one that is open", async ({ page, server }) => {
  const links = page.getByRole("navigation").getByRole("link");
  await expect(links).toHaveText(["New chat", "Data", "Reports", "Autopilots", "Cockpit", "Settings"]);
  await page.goto(`${server.url}/#/memory`);
  await expect(links.filter({ hasText: "Memory" })).toHaveAttribute("aria-current", "page");
  await links.first().click();
  await expect(links).toHaveCount(6);
});

for (const [colorScheme, width] of [
  ["light", 1440],
  ["dark", 1440],
  ["light", 375],
] as const) {
  test(`axe finds nothing serious, ${colorScheme} at ${width} pixels`, async ({ page, server }) => {
    await page.emulateMedia({ colorScheme });
    await page.setViewportSize({ width, height: 900 });
    await upload(page);
    await expectAccessible(page);
    for (const question of ["What is the total fare by borough?", "Mail Ada", "Next"]) await ask(page, question);
    await expect(page.getByRole("button", { name: "Approve" })).toBeVisible();
    await page
      .getByRole("button", { name: /1 step/ })
      .first()
      .click();
    await expectAccessible(page);
    await page.getByRole("button", { name: "54.50 Verified" }).click();
    await expect(page.getByRole("region", { name: "The rows behind it" })).toBeVisible();
    await expectAccessible(page);
    await page.goto(`${server.url}/#/data`);
    await page.getByRole("button", { name: "Connect a database" }).click();
    await expectAccessible(page);
    await page.keyboard.press("Escape");
    await page.getByRole("link", { name: /rides.csv/ }).click();
    await expect(page.getByRole("tab")).toHaveCount(3);
    for (const path of ["", "/#/settings"]) {
      if (path) await page.goto(server.url + path);
      await expect(page.getByRole("tab")).toHaveCount(path ? 8 : 3);
      for (const tab of await page.getByRole("tab").all()) {
        await tab.click();
        await expectAccessible(page);
      }
    }
  });
}
