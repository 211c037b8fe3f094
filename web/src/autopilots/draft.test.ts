import { expect, test, vi } from "vitest";
import { draftOf, inputOf, nameFor } from "./draft";
import type { Autopilot } from "./queries";

vi.mock("../language", () => ({}));

test("saving the form untouched changes nothing", () => {
  const triggers = [{ kind: "file_change" }, { kind: "schedule", cron: "0 9 * * MON", zone: "Asia/Tokyo" }];
  const works = [
    { kind: "replay", of: "run_1" },
    { kind: "ask", prompt: "Sales?", agent: null, team: "debate" },
    { kind: "skill", name: "weekly", arguments: { table: "sales" } },
  ];
  const conditions = [{ kind: "on_change" }, { kind: "threshold", figure: "", direction: "below", value: 0 }];
  const deliveries = [{ kind: "channel", channel: "slack", room: "C1", thread: "17.5" }];
  const rest = { name: "Sales", project_id: "project_1", deliveries, budget: 0, stale_after_hours: null };
  for (const trigger of triggers)
    for (const work of works)
      for (const condition of conditions) {
        const stored = { ...rest, trigger, work, condition };
        const opened = draftOf({ ...stored, datasets: [{ id: "a" }] } as Autopilot);
        expect(inputOf(opened)).toEqual({ ...stored, datasets: ["a"] });
      }
});

test("a suggested name is one line, short, and free", () => {
  expect(nameFor(" Sales\nby region ", ["sales BY region", "Sales by region (2)"])).toBe("Sales by region (3)");
  expect(nameFor("word ".repeat(30), [])).toMatch(/^(word ){10}word…$/);
  expect(nameFor("📈".repeat(100), [])).toBe(`${"📈".repeat(59)}…`);
});
