import { ask, expect, expectAccessible, openMore, test, upload } from "./fixtures";

test.describe.configure({ timeout: 180_000 });
const SLOWLY = { timeout: 90_000 };

test("in a project, Python draws, logs experiments, and gives a figure that shows its statements", async ({ page }) => {
  await upload(page);
  await openMore(page, "Projects");
  await page.getByRole("textbox", { name: "A new project's name" }).fill("Fares");
  await page.keyboard.press("Enter");
  await page.getByRole("checkbox", { name: "rides" }).check();
  await page.getByRole("button", { name: "Save" }).click();
  await expect(page.getByRole("button", { name: "Save" })).toBeDisabled();
  await expectAccessible(page);
  await page.getByRole("link", { name: "Ask in it" }).click();
  await expect(page.getByRole("heading", { name: "Ask in Fares" })).toBeVisible();
  await ask(page, "Fit it");
  await page.getByRole("button", { name: /Computed in Python/ }).click(SLOWLY);
  await expect(page.getByRole("dialog")).toContainText("tallyclaw_data.table('rides')");
  await page.keyboard.press("Escape");
  await expect(page.getByRole("img", { name: "A chart that Python drew" })).toBeVisible();
  await expectAccessible(page);
  await page.getByRole("button", { name: "Compare all 2" }).click();
  await expect(page.getByRole("dialog").locator("tbody tr")).toHaveText([/^median.*rides \w{7}/, /^mean/]);
});

test("Altair and Plotly are drawn under the page's policy, and fetch nothing", async ({ page }) => {
  await upload(page);
  await ask(page, "Draw");
  await expect(page.locator(".drawn .mark-symbol").first().locator("path")).toHaveCount(6, SLOWLY);
  await expect(page.locator(".drawn .scatterlayer .point")).toHaveCount(6);
});

test("a page in the workspace keeps its styles and runs nothing, and its overwriting is undone", async ({ page }) => {
  const reached: string[] = [];
  page.on("response", (response) => reached.push(response.url()));
  await ask(page, "Write a page");
  const rail = page.getByRole("complementary");
  await rail.getByRole("button", { name: "a.html", exact: true }).first().click(SLOWLY);
  const preview = page.frameLocator("iframe").frameLocator("iframe");
  await expect(preview.getByRole("heading")).toHaveCSS("color", "rgb(1, 2, 3)");
  await expect(preview.locator("body")).toHaveText("Fares");
  await page.keyboard.press("Escape");
  await rail.getByRole("button", { name: "Undo" }).click();
  await expect(rail.getByTitle("a.html · 5 B")).toBeVisible();
  expect(reached.filter((url) => url.includes("fetched"))).toEqual([]);
});

test("a person writes, runs, stops and moves cells", async ({ page }) => {
  await upload(page);
  await page.getByRole("button", { name: "Or write Python yourself" }).click();
  await expect(page.getByText(/Code is confined by/)).toBeVisible();
  const cell = (number: number) => page.getByRole("region", { name: `Cell ${number}` });
  for (const [at, code] of ["import tallyclaw_data\ntallyclaw_data.table('rides')", "while True: pass"].entries()) {
    await page.getByRole("button", { name: "Code", exact: true }).click();
    await cell(at + 1)
      .getByRole("textbox")
      .fill(code);
    await page.keyboard.press("Shift+Enter");
    await expect(cell(1).getByRole("cell", { name: "Bronx" })).toBeVisible(SLOWLY);
  }
  await cell(2).getByRole("button", { name: "Stop" }).click();
  await expect(cell(2).getByRole("button", { name: "Run" })).toBeVisible();
  await cell(2).getByRole("button", { name: "Move up" }).click();
  await expect(cell(1).getByRole("textbox")).toHaveValue("while True: pass");
  await expectAccessible(page);
});
