import { ask, expect, expectAccessible, RIDES, test, upload } from "./fixtures";

test.describe.configure({ timeout: 180_000 });
const SLOWLY = { timeout: 40_000 };

test("a report is made, followed to a query, reviewed, published, and run on new data", async ({ page }) => {
  await upload(page);
  await ask(page, "What is the total fare by borough?");
  await expect(page.getByText("Computed: total fare for each borough, from rides.")).toBeVisible();
  const chat = page.url();
  await page.getByRole("button", { name: "Pin to the board" }).click();
  await page.getByRole("link", { name: "Board" }).click();
  await expect(page.locator(".chart .mark-rect path")).toHaveCount(3);
  await page.getByRole("tab", { name: "Review" }).click();
  await expect(page.getByText("77, which is unverified")).toBeVisible();
  await expectAccessible(page);
  await page.getByRole("tab", { name: "Findings" }).click();
  await page.getByRole("button", { name: "Check it" }).click();
  await expect(page.getByText("No row of rides repeats another.")).toBeVisible();
  await expectAccessible(page);

  await page.getByRole("tab", { name: "Reports" }).click();
  await page.getByRole("button", { name: "Write it with no model" }).click();
  const report = page.frameLocator("iframe").frameLocator("iframe");
  await report.getByRole("button", { name: "1,168.25" }).first().click(SLOWLY);
  await expect(report.locator(":popover-open")).toContainText('sum("fare")');
  await page.keyboard.press("Escape");
  await report.getByRole("link", { name: "Sources" }).click();
  await expect(report.getByRole("heading", { name: "Sources" })).toBeInViewport();
  await expect(page.getByRole("button", { name: "Publish" })).toBeDisabled();
  await page.getByRole("button", { name: "Review it" }).click();
  await page.getByRole("button", { name: "Publish" }).click(SLOWLY);
  // A look into the draft's frame fails outright if that frame goes meanwhile.
  const toDraft = page.getByRole("link", { name: "Its draft" });
  await expect(toDraft).toBeVisible(SLOWLY);
  await expect(report.getByText("Published, version 1")).toBeVisible(SLOWLY);

  await toDraft.click();
  await page.getByRole("button", { name: "Replay on new data" }).click();
  const april = { name: "april.csv", mimeType: "text/csv", buffer: Buffer.from(RIDES.replace("900", "100")) };
  await page.getByRole("dialog").getByLabel("Add a file").setInputFiles(april);
  await expect(page.getByRole("combobox", { name: "Data" }).locator(":checked")).toHaveText("april");
  await page.getByRole("button", { name: "Run", exact: true }).click();
  await expect(page.getByRole("row", { name: /Total fare for Manhattan/ })).toContainText("1,168.25368.25", SLOWLY);
  await page.keyboard.press("Escape");
  await page.getByRole("combobox", { name: "Compare with" }).selectOption("1");
  await expect(page.locator("ins").first()).toContainText("Total fare is 434.");
  await expect(page.getByText("Not reviewed yet")).toBeVisible();
  await expect(page.getByText("has changed since it was read")).toHaveCount(0);

  await page.goto(chat);
  await expect(page.getByRole("checkbox", { name: "april, as rides" })).toBeChecked();
  await expect(page.getByRole("checkbox", { name: /^(rides|april)/ })).toHaveCount(2);
});
