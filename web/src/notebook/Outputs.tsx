import { Paper } from "@mantine/core";
import { useQueries } from "@tanstack/react-query";
import { api, reply, type Schemas } from "../api/client";
import { Drawing } from "../chat/Charts";
import type { CardProps } from "../chat/TurnView";
import { t } from "../language";
import { Listing } from "../parts/Listing";
import { Plot } from "./Plot";

const DRAWN = ["picture", "vegalite", "plotly"];

export function Output({ output: { kind, text, rows, spec } }: { output: Schemas["OutputView"] }) {
  switch (kind) {
    case "picture":
      return <img className="drawn" src={text} alt={t("A chart that Python drew")} style={{ alignSelf: "center" }} />;
    case "vegalite":
      return (
        <div className="drawn">
          <Drawing spec={spec} />
        </div>
      );
    case "plotly":
      return <Plot figure={spec} />;
    case "table":
      return <Listing label={t("A table that Python showed")} headings={rows[0] ?? []} rows={rows.slice(1)} />;
    case "html":
      return <Frame page={text} height={320} />;
    default:
      return (
        <pre className="output" data-kind={kind} tabIndex={0}>
          {text}
        </pre>
      );
  }
}

/** The page keeps its styles, but runs no script and loads nothing. */
export function Frame({ page, height }: { page: string; height: number | string }) {
  return (
    <iframe
      key={page}
      src="/frame"
      sandbox="allow-scripts"
      title={t("Preview")}
      className="drawn"
      style={{ width: "100%", height, border: "1px solid var(--line)" }}
      onLoad={(event) => event.currentTarget.contentWindow?.postMessage(page, "*")}
    />
  );
}

/** What a turn's cells drew. The rest of their output is among its steps. */
export function CellDrawings({ turn }: CardProps) {
  const cells = useQueries({
    queries: turn.cells.map((cell_id) => ({
      queryKey: ["cell", cell_id],
      queryFn: () => reply(api.GET("/api/cells/{cell_id}", { params: { path: { cell_id } } })),
      staleTime: Infinity,
    })),
  });
  return cells
    .flatMap(({ data }) => data?.outputs.filter(({ kind }) => DRAWN.includes(kind)) ?? [])
    .map((output, place) => (
      <Paper key={place} component="figure" withBorder m={0} p="sm" ta="center">
        <Output output={output} />
      </Paper>
    ));
}
