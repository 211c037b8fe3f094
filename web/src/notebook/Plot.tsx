import { getNonce } from "get-nonce";
import { useEffect, useRef, useState } from "react";
import { Failure } from "../parts/Loaded";

type Figure = { data?: { type?: string }[]; layout?: object };

const SHEET = "plotly.js-style-global";

async function library() {
  // Plotly puts its rules into this sheet. One that it made itself, the page's policy would refuse.
  if (!document.getElementById(SHEET)) {
    const sheet = { id: SHEET, nonce: getNonce() };
    document.head.append(Object.assign(document.createElement("style"), sheet));
  }
  return (await import("plotly.js-cartesian-dist-min")).default;
}

/** The flat kinds of Plotly's charts. What it would draw with WebGL is drawn without. */
export function Plot({ figure }: { figure: Figure }) {
  const element = useRef<HTMLDivElement>(null);
  const [error, setError] = useState<Error | null>(null);
  useEffect(() => {
    const place = element.current as HTMLElement;
    const drawn = library()
      .then(async (Plotly) => {
        const data = structuredClone(figure.data ?? []).map((trace) => ({
          ...trace,
          type: trace.type?.replace(/gl$/, ""),
        }));
        const layout = { ...structuredClone(figure.layout), images: [], width: undefined };
        await Plotly.newPlot(place, data, layout, { displayModeBar: false, responsive: true, showTips: false });
        return Plotly;
      })
      .catch(setError);
    return () => void drawn.then((Plotly) => Plotly?.purge(place));
  }, [figure]);
  return (
    <>
      <div ref={element} className="drawn" style={{ minHeight: 450, overflow: "hidden" }} />
      <Failure cause={error} />
    </>
  );
}
