import { Anchor, Button, Checkbox, Group, Stack, Text } from "@mantine/core";
import { useQueries, useQuery } from "@tanstack/react-query";
import { Link } from "react-router";
import { api, ofDataset, type Schemas } from "../api/client";
import { datasetQuery, useAction } from "../api/queries";
import { t } from "../language";
import { Caution, Failure } from "../parts/Loaded";
import { useAccess } from "../shell/SignIn";

type Summary = Schemas["DatasetSummary"];

/** How many things about these datasets wait for the user. */
export function useAttention(datasets: Summary[]): number {
  return useQueries({ queries: datasets.map(({ id }) => datasetQuery(id)) })
    .map(({ data }) => (data?.problem ? 1 : (data?.tables.flatMap((table) => table.doubts).length ?? 0)))
    .reduce((sum, count) => sum + count, 0);
}

type Props = { datasets: Summary[]; chosen: string[]; onChange: (chosen: string[]) => void };

export function DatasetChoice({ datasets, chosen, onChange }: Props) {
  const { read_only } = useAccess();
  return datasets.map(({ id, title }) => (
    <Stack key={id} gap={4}>
      <Checkbox
        label={title}
        className="words"
        disabled={read_only}
        checked={chosen.includes(id)}
        onChange={(event) => onChange(event.target.checked ? [...chosen, id] : chosen.filter((each) => each !== id))}
      />
      {chosen.includes(id) && <Details id={id} />}
    </Stack>
  ));
}

export function sizeOf(table: Schemas["TableView"]): string {
  const columns = t("{count} column(s)", { count: table.columns.length });
  return table.is_counted ? `${t("{count} row(s)", { count: table.row_count })}, ${columns}` : columns;
}

function Details({ id }: { id: string }) {
  const dataset = useQuery(datasetQuery(id)).data;
  const [first, second] = dataset?.tables ?? [];
  return (
    <>
      <Text size="xs" c="dimmed" pl={32}>
        {!dataset && t("Reading")}
        {first && `${second ? t("{count} tables", { count: dataset?.tables.length ?? 0 }) : sizeOf(first)} · `}
        {dataset && (
          <Anchor component={Link} to={`/data/${id}`} inherit underline="always">
            {t("how it was read")}
          </Anchor>
        )}
      </Text>
      {dataset && <Doubts dataset={dataset} />}
    </>
  );
}

/** What only the user can settle about a dataset. */
export function Doubts({ dataset }: { dataset: Schemas["Dataset"] }) {
  const { read_only } = useAccess();
  const choose = useAction(
    (body: Schemas["Choice"]) => api.POST("/api/datasets/{dataset_id}/choices", { ...ofDataset(dataset.id), body }),
    "datasets",
  );
  return (
    <>
      <Failure cause={dataset.problem} />
      {dataset.tables.flatMap((table) =>
        table.doubts.map(({ column, question, choices }) => (
          <Caution key={`${table.name}.${column}`}>
            {question.replace(/^./, (letter) => letter.toUpperCase())}.
            <Group gap={6} mt={6}>
              {choices.map(([choice = "", meaning]) => (
                <Button
                  key={choice}
                  size="compact-sm"
                  variant="default"
                  disabled={read_only || choose.isPending}
                  onClick={() => choose.mutate({ table: table.name, column, choice })}
                >
                  {meaning}
                </Button>
              ))}
            </Group>
          </Caution>
        )),
      )}
    </>
  );
}
