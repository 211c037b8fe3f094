import { List, Paper, SimpleGrid, Stack, Text, Title } from "@mantine/core";
import { useQuery } from "@tanstack/react-query";
import { FileCheck } from "lucide-react";
import { api, reply, type Schemas } from "../api/client";
import { t } from "../language";
import { Grid } from "../parts/Grid";
import { Empty, Loaded } from "../parts/Loaded";
import { Guesses } from "./Guesses";

export type TableProps = { dataset: Schemas["Dataset"]; table: Schemas["TableView"] };

export const pathOf = ({ dataset, table }: TableProps) => ({ dataset_id: dataset.id, name: table.name });

export function TableRows({ pageSize, ...shown }: TableProps & { pageSize: number }) {
  const path = pathOf(shown);
  return (
    <Grid
      key={JSON.stringify(shown.table)}
      label={path.name}
      source={["datasets", path, "rows"]}
      pageSize={pageSize}
      isExact
      fetchPage={(query, signal) =>
        reply(api.GET("/api/datasets/{dataset_id}/tables/{name}/rows", { params: { path, query }, signal }))
      }
    />
  );
}

export function HowRead({ dataset, table }: TableProps) {
  return (
    <Stack>
      {table.notes.length ? (
        <List size="sm" className="words">
          {table.notes.map((note) => (
            <List.Item key={note}>{note}</List.Item>
          ))}
        </List>
      ) : (
        <Text size="sm">{t("Nothing had to be skipped, set aside or guessed.")}</Text>
      )}
      <SimpleGrid cols={{ base: 1, lg: 2 }}>
        <Stack gap={6} miw={0}>
          <Title order={2} size="h3">
            {t("The file, as it is written")}
          </Title>
          <RawRows dataset={dataset} table={table} />
        </Stack>
        <Stack gap={6} miw={0}>
          <Title order={2} size="h3">
            {t("The table that was made of it")}
          </Title>
          <TableRows dataset={dataset} table={table} pageSize={12} />
        </Stack>
      </SimpleGrid>
      <Guesses key={JSON.stringify(dataset.reading)} dataset={dataset} table={table} />
    </Stack>
  );
}

function RawRows(shown: TableProps) {
  const path = pathOf(shown);
  const raw = useQuery({
    queryKey: ["datasets", path, "raw"],
    queryFn: ({ signal }) =>
      reply(api.GET("/api/datasets/{dataset_id}/tables/{name}/raw", { params: { path }, signal })),
    staleTime: 60_000,
  });
  return (
    <Loaded query={raw} height={120}>
      {({ file_name, rows }) => (
        <Paper withBorder style={{ overflow: "hidden" }}>
          {!rows.length && <Empty icon={FileCheck}>{t("This kind of file has no lines to show.")}</Empty>}
          <section className="grid raw" tabIndex={0} aria-label={file_name} style={{ maxHeight: "27.5rem" }}>
            <table>
              <tbody>
                {rows.map(({ number, cells }) => (
                  <tr key={number}>
                    <th scope="row">{number}</th>
                    {cells.map((cell, at) => (
                      <td key={at}>{cell}</td>
                    ))}
                  </tr>
                ))}
              </tbody>
            </table>
          </section>
        </Paper>
      )}
    </Loaded>
  );
}
