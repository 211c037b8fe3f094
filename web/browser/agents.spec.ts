import { HttpAgent } from "@ag-ui/client";
import { ask, expect, expectAccessible, openMore, TOKEN, test, upload } from "./fixtures";

const SHOPS = { north: "tea,30\nrice,12", south: "tea,51\nrice,7", west: "tea,5\nrice,64" };

test("specialists stream side by side, and AG-UI's own client follows them", async ({ page, server }) => {
  for (const [name, rows] of Object.entries(SHOPS)) await upload(page, `${name}.csv`, `item,units\n${rows}\n`);
  await page.getByRole("button", { name: "Answered by Tallyclaw" }).click();
  await page.getByRole("menuitem", { name: "per-table" }).click();
  await ask(page, "Which item sells best?");

  const columns = Object.keys(SHOPS).map((name) => page.getByRole("region", { name, exact: true }));
  for (const column of columns) await expect(column.locator("[data-draft]")).toHaveText("In this shop of");
  const boxes = await Promise.all(columns.map((column) => column.boundingBox()));
  expect(new Set(boxes.map((box) => box?.y)).size).toBe(1);
  server.release("specialists");

  await expect(page.getByText("UNCERTAIN Tea sells best. (For: north, south. Against: west.)")).toBeVisible();
  const west = page.getByRole("region", { name: "west", exact: true });
  await west.getByRole("button", { expanded: false, name: "1 step" }).click();
  await expect(west.getByRole("button", { name: "64 Verified" })).toBeVisible();
  await expectAccessible(page);

  const client = new HttpAgent({
    url: `${server.url}/api/agent`,
    headers: { authorization: `Bearer ${TOKEN}` },
    threadId: page.url().split("/").at(-1),
    initialMessages: [{ id: "1", role: "user", content: "And again?" }],
  });
  const started: string[] = [];
  await client.runAgent({}, { onSubagentStartedEvent: ({ event }) => void started.push(event.name) });
  expect(started.toSorted()).toEqual([...Object.keys(SHOPS), "writer"]);
  expect(client.messages.at(-1)?.content).toContain("**CONSENSUS** Every shop sells both items.");
});

test("a team that is made on the page answers a chat, and its contract is held to", async ({ page }) => {
  await openMore(page, "Agents");
  await expect(page.getByRole("button", { name: "sceptic Tries" })).toBeVisible();
  await page.getByRole("button", { name: "New team" }).click();
  await page.getByRole("textbox", { name: "Name" }).fill("bards");
  await page.getByRole("group", { name: "Role 2" }).getByRole("button", { name: "Remove" }).click();
  const role = page.getByRole("group", { name: "Role 1" });
  await role.getByLabel("Role 1").first().fill("poet");
  await page.getByRole("button", { name: "Save" }).click();
  await expect(page.getByRole("alert")).toContainText('The role "poet" has no prompt');
  await role.getByRole("textbox", { name: "Its role" }).fill("Rhyme.");
  await role.getByRole("switch", { name: "Hold its reply to a contract" }).click();
  await role.getByLabel("Required fields").first().fill("Verse");
  await page.keyboard.press("Enter");
  await expectAccessible(page);
  await page.getByRole("button", { name: "Save" }).click();
  await expect(page.getByRole("button", { name: "bards Yours" })).toBeVisible();

  await page.getByRole("link", { name: "New chat" }).click();
  await page.getByRole("button", { name: "Answered by Tallyclaw" }).click();
  await page.getByRole("menuitem", { name: "bards" }).click();
  await ask(page, "Sing of fares.");
  await expect(page.getByText("Verse: Fares rise and fall.").last()).toBeVisible();
  await expect(page.getByRole("button", { name: "Answered by bards" })).toBeVisible();
});
