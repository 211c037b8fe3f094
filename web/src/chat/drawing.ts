import { parse, View } from "vega";
import { expressionInterpreter } from "vega-interpreter";
import { compile, type TopLevelSpec } from "vega-lite";

export type Tip = { x: number; y: number; text: string };

/** Expressions are interpreted, because the page's policy forbids compiling them. */
export function draw(container: HTMLElement, spec: object, onTip: (tip: Tip | null) => void) {
  const runtime = parse(compile(structuredClone(spec) as TopLevelSpec).spec, undefined, { ast: true });
  return new View(runtime, { container, renderer: "svg", expr: expressionInterpreter, hover: true })
    .tooltip((_handler, event, _item, value) =>
      onTip(value ? { x: event.clientX, y: event.clientY, text: String(value) } : null),
    )
    .runAsync();
}
