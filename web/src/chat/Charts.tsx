import { Paper, useComputedColorScheme } from "@mantine/core";
import { useElementSize } from "@mantine/hooks";
import { keepPreviousData, useQuery } from "@tanstack/react-query";
import { ImageDown } from "lucide-react";
import { type ReactNode, useEffect, useRef, useState } from "react";
import { api, reply } from "../api/client";
import { save } from "../api/files";
import { useAction } from "../api/queries";
import { t } from "../language";
import { IconButton } from "../parts/controls";
import { Failure, Loaded } from "../parts/Loaded";
import type { Tip } from "./drawing";
import type { CardProps } from "./TurnView";

const WIDTH_STEP = 40;

export function Charts({ turn }: CardProps) {
  return turn.charts.map((title, place) => <Chart key={place} runId={turn.id} place={place} title={title} />);
}

function Chart({ runId, place, title }: { runId: string; place: number; title: string }) {
  const path = { run_id: runId, place };
  const download = useAction(() =>
    save(api.GET("/api/runs/{run_id}/charts/{place}/file", { params: { path }, parseAs: "blob" }), "chart.png"),
  );
  return (
    <FittedChart
      title={title}
      source={path}
      fetchSpec={(query) => reply(api.GET("/api/runs/{run_id}/charts/{place}", { params: { path, query } }))}
    >
      <IconButton
        label={t("Save as a picture")}
        icon={ImageDown}
        pos="absolute"
        bottom={6}
        right={10}
        loading={download.isPending}
        onClick={() => download.mutate()}
      />
    </FittedChart>
  );
}

type FittedProps = {
  title: string;
  source: unknown;
  fetchSpec: (fit: { width: number; dark: boolean }) => Promise<object>;
  children?: ReactNode;
};

export function FittedChart({ title, source, fetchSpec, children }: FittedProps) {
  const { ref, width } = useElementSize();
  const query = { width: Math.floor(width / WIDTH_STEP) * WIDTH_STEP, dark: useComputedColorScheme() === "dark" };
  const spec = useQuery({
    queryKey: ["chart", source, query],
    queryFn: () => fetchSpec(query),
    enabled: query.width >= 100,
    placeholderData: keepPreviousData,
    staleTime: Infinity,
  });
  return (
    <Paper component="figure" ref={ref} aria-label={title} withBorder m={0} p="sm" pos="relative">
      <Loaded query={spec} height={240}>
        {(data) => <Drawing spec={data} />}
      </Loaded>
      {children}
    </Paper>
  );
}

export function Drawing({ spec }: { spec: object }) {
  const element = useRef<HTMLDivElement>(null);
  const [tip, setTip] = useState<Tip | null>(null);
  const [error, setError] = useState<Error | null>(null);
  useEffect(() => {
    // Vega is twice the size of all the rest, so it is fetched for the first chart.
    const drawn = import("./drawing")
      .then(({ draw }) => element.current && draw(element.current, spec, setTip))
      .catch(setError);
    return () => void drawn.then((view) => view?.finalize());
  }, [spec]);
  return (
    <>
      <div ref={element} className="chart" />
      <Failure cause={error} />
      {tip && (
        <div className="tip" role="tooltip" style={{ left: tip.x, top: tip.y }}>
          {tip.text}
        </div>
      )}
    </>
  );
}
