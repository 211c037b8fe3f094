import { Anchor, Badge, Group, Stack, Text } from "@mantine/core";
import { keepPreviousData, useQuery } from "@tanstack/react-query";
import type { ComponentType } from "react";
import { AgentsPanel } from "../agents/AgentsPanel";
import { api, ofChat, reply, type Schemas } from "../api/client";
import { useDatasets, useTicking } from "../api/queries";
import { DatasetChoice, useAttention } from "../data/DatasetChoice";
import { t } from "../language";
import { WorkspacePanel } from "../notebook/WorkspacePanel";
import { PlansPanel } from "../plans/PlansPanel";
import { ExperimentsPanel } from "../projects/Experiments";
import { ReportsPanel } from "../reports/ReportsPanel";
import { SkillsPanel } from "../skills/SkillChoice";
import { ToolsPanel } from "../tools/ToolsPanel";
import { useEvidence } from "./EvidenceDrawer";
import { SavedFile } from "./Files";
import { Panel, type PanelProps, progressOf } from "./Panel";

/** A feature adds its panel here. */
const PANELS: ComponentType<PanelProps>[] = [
  Scope,
  PlansPanel,
  ReportsPanel,
  WorkspacePanel,
  ExperimentsPanel,
  Files,
  Results,
  SkillsPanel,
  AgentsPanel,
  ToolsPanel,
];

export function Rail({ chat }: PanelProps) {
  return (
    <Stack gap="lg">
      {PANELS.map((View, place) => (
        <View key={place} chat={chat} />
      ))}
    </Stack>
  );
}

function Scope({ chat }: PanelProps) {
  const chosen = chat.datasets.map((each) => each.id);
  const shelved = useDatasets().data?.datasets ?? [];
  const change = useTicking(
    (datasets: string[]) => api.PATCH("/api/sessions/{session_id}", { ...ofChat(chat.id), body: { datasets } }),
    "chat",
  );
  return (
    <Panel
      title={t("This chat may see")}
      attention={useAttention(chat.datasets)}
      empty={!chosen.length && t("Nothing yet. Drop a file here, or choose a dataset.")}
    >
      <DatasetChoice
        datasets={choicesOf(chat.datasets, shelved)}
        chosen={change.isPending ? change.variables : chosen}
        onChange={change.mutate}
      />
    </Panel>
  );
}

type Dataset = Schemas["DatasetSummary"];

/** A replay reads a dataset under the name of the table that it replaces. That is one line, with both names. */
function choicesOf(chosen: Dataset[], shelved: Dataset[]): Dataset[] {
  const isIn = (list: Dataset[], { id }: Dataset) => list.some((each) => each.id === id);
  const unshelved = chosen.filter((each) => !isIn(shelved, each));
  const renamed = unshelved.map((each) => {
    const title = shelved.find((other) => other.location === each.location)?.title ?? each.title;
    return title === each.title ? each : { ...each, title: t("{title}, as {name}", { title, name: each.title }) };
  });
  const others = shelved.filter((each) => isIn(chosen, each) || !unshelved.some((it) => it.location === each.location));
  return [...renamed, ...others];
}

function useMade(chat: Schemas["Session"]) {
  return useQuery({
    queryKey: ["made", chat.id, progressOf(chat)],
    queryFn: () => reply(api.GET("/api/sessions/{session_id}/made", ofChat(chat.id))),
    placeholderData: keepPreviousData,
  }).data;
}

function Files({ chat }: PanelProps) {
  const files = useMade(chat)?.files;
  return (
    <Panel title={t("Files")} empty={files?.length === 0 && t("Files that an answer saves are kept here.")}>
      {files?.map((file) => (
        <SavedFile key={`${file.run_id}/${file.name}`} {...file} />
      ))}
    </Panel>
  );
}

function Results({ chat }: PanelProps) {
  const results = useMade(chat)?.results;
  const show = useEvidence();
  return (
    <Panel title={t("Results")} empty={results?.length === 0 && t("Each query's result is kept here.")}>
      {results?.toReversed().map((result) => (
        <div key={result.id}>
          <Group gap="xs" justify="space-between">
            <Anchor component="button" size="sm" onClick={() => show({ resultId: result.id })}>
              {result.name}
            </Anchor>
            {result.warnings.length > 0 && (
              <Badge color="orange">{t("{count} warning(s)", { count: result.warnings.length })}</Badge>
            )}
          </Group>
          <Text size="xs" c="dimmed" truncate>
            {t("{count} row(s)", { count: result.row_count })} ·{" "}
            {result.columns.map((column) => column.name).join(", ")}
          </Text>
        </div>
      ))}
    </Panel>
  );
}
