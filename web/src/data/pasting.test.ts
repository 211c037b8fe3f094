import { expect, test } from "vitest";
import { isCells } from "./pasting";

test.each([
  ["a\tb\r\n1\t2\r\n", "", true],
  ["\tQ1\nNorth\t2", "", true],
  ["name\nAda", "<table><tr>", true],
  ["Ada\r\n", "<table><tr>", false],
  ["SELECT a,\n\tb\nFROM t", "", false],
  ["\tone\n\ttwo", "", false],
  ["Two\nlines", "", false],
])("%j", (text, html, expected) => {
  expect(isCells(text, html)).toBe(expected);
});
