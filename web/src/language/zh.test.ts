import { expect, test } from "vitest";
import { zh } from "./zh";

test("a translation has the same blanks as its English", () => {
  const blanks = (text: string) => (text.match(/{\w+}/g) ?? []).toSorted();
  expect(Object.values(zh).map(blanks)).toEqual(Object.keys(zh).map(blanks));
});
