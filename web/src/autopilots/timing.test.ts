import { expect, test } from "vitest";
import { cronOf, timingOf } from "./timing";

test.each([
  ["15 * * * *", { rhythm: "hourly", time: "09:15" }],
  ["0 0 * * *", { rhythm: "daily", time: "00:00" }],
  ["30 17 * * 1-5", { rhythm: "weekdays", time: "17:30" }],
  ["0 9 * * 0,3", { rhythm: "weekly", weekdays: ["0", "3"] }],
  ["5 8 L * *", { rhythm: "monthly", day: "L" }],
  ["0 9 31 * *", { rhythm: "cron" }],
  ["0 9 1 * 1", { rhythm: "cron" }],
])("%s opens as %o", (cron, timing) => {
  expect(timingOf(cron)).toMatchObject(timing);
});

test("opening any expression in the form leaves it as it was", () => {
  const fields = ["*", "0", "1", "09", "23", "28", "59", "L", "1-5", "3,1", "1,1", "*/5"];
  let crons = fields;
  for (const next of [fields, fields, ["*", "2"], fields]) crons = crons.flatMap((a) => next.map((b) => `${a} ${b}`));
  expect(crons.filter((cron) => cronOf(timingOf(cron)) !== cron)).toEqual([]);
});

test("a week with no day, or a cleared time, is no schedule", () => {
  expect(cronOf({ ...timingOf("0 9 * * 1"), weekdays: [] })).toBe("");
  expect(cronOf({ ...timingOf("0 9 * * *"), time: "" })).toBe("");
});
