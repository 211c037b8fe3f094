import { expect, expectAccessible, openMore, test, upload } from "./fixtures";

test.describe.configure({ timeout: 180_000 });
const SLOWLY = { timeout: 90_000 };

const houses = Array.from({ length: 60 }, (_, row) => {
  const [area, isNorth] = [30 + ((row * 37) % 170), row % 3 === 0];
  return `${isNorth ? "north" : "south"},${area},${3 * area + (isNorth ? 150 : 0) + ((row * 7) % 11)}`;
});

test("research is started on a project's page, stopped, resumed, and ends with its report", async ({ page }) => {
  await upload(page, "houses.csv", ["district,area,price", ...houses].join("\n"));
  await openMore(page, "Projects");
  await page.getByRole("textbox", { name: "A new project's name" }).fill("Prices");
  await page.keyboard.press("Enter");
  await page.getByRole("checkbox", { name: "houses" }).check();
  await page.getByRole("button", { name: "Save", exact: true }).click();
  await page.getByRole("button", { name: "Start research" }).click();
  const form = page.getByRole("dialog");
  await form.getByLabel("Column to predict").selectOption("price");
  await form.getByLabel("Metric").selectOption("auc");
  await form.getByLabel("Tries").fill("3");
  await form.getByRole("button", { name: "Start the tries" }).click();
  await expect(form.getByRole("alert")).toContainText("auc is for two classes");
  await expectAccessible(page);
  await form.getByLabel("Metric").selectOption("mae");
  await form.getByRole("button", { name: "Start the tries" }).click();

  const study = page.getByRole("article", { name: "Predicting price in houses" });
  await expect(study).toContainText("Always predict the median.", SLOWLY);
  await study.getByRole("button", { name: "Stop" }).click();
  await study.getByRole("button", { name: "Resume it" }).click(SLOWLY);
  await expect(study).toContainText("Final MAE", SLOWLY);
  await expect(study.locator("tbody tr")).toHaveText([
    /The baseline/,
    /Change kept · Fit a line/,
    /Change rejected.*tried to read the held-out labels/,
    /Change kept · Add the district/,
  ]);
  await expect(study.locator(".mark-symbol path")).toHaveCount(3);
  await expectAccessible(page);
  await study.getByRole("button", { name: "Code" }).last().click();
  await expect(page.getByRole("dialog")).toContainText("np.linalg.lstsq");
  await page.keyboard.press("Escape");
  await study.getByRole("link", { name: "Open the chat" }).click();
  await expect(page.getByRole("figure", { name: /Validation MAE by try/ })).toBeVisible();
  await expect(page.getByRole("button", { name: /Computed in Python/ })).toHaveCount(7);
});
