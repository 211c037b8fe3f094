/** Figures cross the Markdown parser as placeholders, and come out as <data> elements. */

type Part = { text: string; figure: number | null };
type Node = { type: string; value?: string; children?: Node[]; tagName?: string; properties?: Record<string, unknown> };

const PLACEHOLDER = /\uE000(\d+)\uE001/g;
// Text that holds one of these, written out or as an entity, could otherwise wear another figure's tick.
const OUR_CHARACTERS = /[\uE000\uE001]|&#0*5734[45];|&#x0*e00[01];/gi;

export function withoutMarks(draft: string): string {
  return draft.replace(/[✓✔✅☑]/gu, "").replace(OUR_CHARACTERS, "\uFFFD");
}

export function withPlaceholders(parts: Part[]) {
  const labels: string[] = [];
  const pieces = parts.map(({ text, figure }) => {
    if (figure === null) return text.replace(OUR_CHARACTERS, "\uFFFD");
    labels[figure] = text;
    return `\uE000${figure}\uE001`;
  });
  return { text: pieces.join(""), labels };
}

export function figuresAsElements(labels: string[]) {
  const spelledOut = (text: string) =>
    text.replace(/(?:\uE000|%EE%80%80)(\d+)(?:\uE001|%EE%80%81)/g, (_, at) => labels[at] ?? "");

  function converted(node: Node): Node[] {
    for (const name of ["alt", "src", "href"]) {
      if (typeof node.properties?.[name] === "string") node.properties[name] = spelledOut(node.properties[name]);
    }
    if (node.value === undefined) return [{ ...node, children: node.children?.flatMap(converted) }];
    return node.value.split(PLACEHOLDER).map((piece, at): Node => {
      if (at % 2 === 0) return { type: "text", value: piece };
      const children = [{ type: "text", value: labels[Number(piece)] ?? "" }];
      return { type: "element", tagName: "data", properties: { value: piece }, children };
    });
  }

  return (tree: Node) => converted(tree)[0];
}
