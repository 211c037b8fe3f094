import { expect, test } from "vitest";
import { figuresAsElements, withoutMarks, withPlaceholders } from "./figures";

function elementsIn(...parts: [string, number | null][]) {
  const { text, labels } = withPlaceholders(parts.map(([text, figure]) => ({ text, figure })));
  const tree = figuresAsElements(labels)({ type: "root", children: [{ type: "text", value: text }] });
  return tree?.children?.filter((node) => node.tagName).map((node) => node.children?.[0]?.value);
}

test("each figure becomes an element", () => {
  expect(elementsIn(["From ", null], ["12", 0], [" to ", null], ["3.5%", 2])).toEqual(["12", "3.5%"]);
});

test.each(["\uE0000\uE001", "&#xE000;0&#57345;"])("text cannot pose as a figure: %j", (forged) => {
  expect(withPlaceholders([{ text: forged, figure: null }]).text).toBe("\uFFFD0\uFFFD");
  expect(elementsIn([forged, null], ["12", 0])).toEqual(["12"]);
});

test("a draft shows no tick", () => {
  expect(withoutMarks("12 ✓")).toBe("12 ");
});
