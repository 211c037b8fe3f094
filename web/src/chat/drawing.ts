import { loader, parse, View } from "vega";
import { expressionInterpreter } from "vega-interpreter";
import { compile, type TopLevelSpec } from "vega-lite";

export type Tip = { x: number; y: number; text: string };

// A chart from Python may name any address, for its data, a picture or a link.
const FETCHES_NOTHING = Object.assign(loader(), {
  sanitize: () => Promise.reject(new Error("No address is followed.")),
});

/** Expressions are interpreted, because the page's policy forbids compiling them. */
export function draw(container: HTMLElement, spec: object, onTip: (tip: Tip | null) => void) {
  const runtime = parse(compile(structuredClone(spec) as TopLevelSpec).spec, undefined, { ast: true });
  return new View(runtime, {
    container,
    renderer: "svg",
    loader: FETCHES_NOTHING,
    expr: expressionInterpreter,
    hover: true,
  })
    .tooltip((_handler, event, _item, value) =>
      onTip(value ? { x: event.clientX, y: event.clientY, text: inWords(value) } : null),
    )
    .runAsync();
}

function inWords(value: unknown): string {
  if (typeof value !== "object") return String(value);
  return Object.entries(value as object)
    .map(([name, each]) => `${name}: ${each}`)
    .join(", ");
}
