import { Autocomplete, Button, Group, SimpleGrid, Stack, Text } from "@mantine/core";
import { useQueries, useQuery } from "@tanstack/react-query";
import { Play } from "lucide-react";
import { useState } from "react";
import { useNavigate } from "react-router";
import { api, reply, type Schemas } from "../api/client";
import { datasetQuery, useDatasets, useSubmission } from "../api/queries";
import { DatasetChoice } from "../data/DatasetChoice";
import { type Phrase, t } from "../language";
import { Failure, Loaded } from "../parts/Loaded";
import { chatPath } from "../shell/ChatList";
import { ofSkill, type Skill } from "./queries";

type Parameter = Schemas["ProcedureParameter"];

const KINDS: Record<Parameter["kind"], Phrase> = { table: "Table", column: "Column", value: "Value" };

export const hasProcedure = (skill: Skill) => skill.files.some(({ path }) => path === "procedure.json");

export function useProcedure(name: string) {
  return useQuery({
    queryKey: ["skills", "procedure", name],
    queryFn: () => reply(api.GET("/api/procedures/{name}", ofSkill(name))),
    enabled: !!name,
  });
}

export function Running({ name }: { name: string }) {
  return <Loaded query={useProcedure(name)}>{({ parameters }) => <Call name={name} parameters={parameters} />}</Loaded>;
}

function Call({ name, parameters }: { name: string; parameters: Parameter[] }) {
  const navigate = useNavigate();
  const shelf = useDatasets().data;
  const [chosen, setChosen] = useState<string[] | null>(null);
  const [given, setGiven] = useState<Record<string, string>>({});
  const datasets = chosen ?? shelf?.for_new_chats ?? [];
  const run = useSubmission(async () => {
    const body = { datasets, arguments: Object.fromEntries(Object.entries(given).filter(([, value]) => value)) };
    const { chat_id } = await reply(api.POST("/api/procedures/{name}/runs", { ...ofSkill(name), body }));
    navigate(chatPath(chat_id));
  }, "chats");
  return (
    <Stack>
      <Text size="sm" c="dimmed">
        {t("Its steps run on the data that you choose, with no model. A blank field stays as it was learned.")}
      </Text>
      <Stack gap="xs">
        <DatasetChoice datasets={shelf?.datasets ?? []} chosen={datasets} onChange={setChosen} />
        {shelf?.datasets.length === 0 && <Text size="sm">{t("Add a file on the Data page first.")}</Text>}
      </Stack>
      <ParameterFields parameters={parameters} datasets={datasets} given={given} onChange={setGiven} />
      <Failure cause={run.error} />
      <Group>
        <Button
          leftSection={<Play size={16} />}
          disabled={!datasets.length}
          loading={run.isPending}
          onClick={() => run.mutate()}
        >
          {t("Run")}
        </Button>
      </Group>
    </Stack>
  );
}

type FieldsProps = {
  parameters: Parameter[];
  datasets: string[];
  given: Record<string, string>;
  onChange: (given: Record<string, string>) => void;
};

export function ParameterFields({ parameters, datasets, given, onChange }: FieldsProps) {
  const tables = useQueries({ queries: datasets.map(datasetQuery) }).flatMap(({ data }) => data?.tables ?? []);
  const offered = {
    table: tables.map((table) => table.name),
    column: tables.flatMap((table) => table.columns.map((column) => column.name)),
    value: [],
  };
  return (
    <SimpleGrid cols={{ base: 1, xs: 2 }}>
      {parameters.map((each) => (
        <Autocomplete
          key={each.name}
          label={each.name}
          description={t(KINDS[each.kind])}
          placeholder={each.default ?? ""}
          required={each.default === null}
          data={[...new Set(offered[each.kind])]}
          limit={50}
          value={given[each.name] ?? ""}
          onChange={(value) => onChange({ ...given, [each.name]: value })}
        />
      ))}
    </SimpleGrid>
  );
}
