import { Group, List, Paper, SimpleGrid, Stack, Text } from "@mantine/core";
import { useQuery } from "@tanstack/react-query";
import { api, reply, type Schemas } from "../api/client";
import { language, t } from "../language";
import { Loaded } from "../parts/Loaded";
import { pathOf, type TableProps } from "./Rows";

const COMMON_VALUES = 5;

export function Profile(shown: TableProps) {
  const path = pathOf(shown);
  const profile = useQuery({
    queryKey: ["datasets", path, "profile"],
    queryFn: ({ signal }) =>
      reply(api.GET("/api/datasets/{dataset_id}/tables/{name}/profile", { params: { path }, signal })),
    staleTime: Infinity,
  });
  return (
    <Loaded query={profile} height={240}>
      {({ columns, remarks }) => (
        <Stack>
          <List size="sm" className="words">
            {remarks.map((remark) => (
              <List.Item key={remark}>{remark}</List.Item>
            ))}
          </List>
          <SimpleGrid cols={{ base: 1, xs: 2, lg: 3, xl: 4 }}>
            {columns.map((profile) => (
              <ColumnCard key={profile.column.name} {...profile} />
            ))}
          </SimpleGrid>
          {columns.length < shown.table.columns.length && (
            <Text c="dimmed">{t("the first {count} columns", { count: columns.length })}</Text>
          )}
        </Stack>
      )}
    </Loaded>
  );
}

function ColumnCard({
  column,
  blanks,
  distinct,
  minimum,
  median,
  maximum,
  bins,
  outliers,
  common,
}: Schemas["ColumnProfile"]) {
  const most = Math.max(...bins, common[0]?.rows ?? 0, 1);
  const facts = [
    t("{count} distinct", { count: distinct }),
    blanks && t("{count} blank", { count: blanks }),
    outliers && t("{count} outlier(s)", { count: outliers }),
  ];
  return (
    <Paper withBorder p="sm">
      <Group justify="space-between" wrap="nowrap">
        <Text fw={600} size="sm" truncate>
          {column.name}
        </Text>
        <Text size="xs" c="dimmed">
          {column.type.split("(")[0]}
        </Text>
      </Group>
      <Text size="xs" c="dimmed" mb="xs">
        {facts.filter(Boolean).join(" · ")}
      </Text>
      {bins.length > 0 && (
        <div
          className="bars"
          role="img"
          aria-label={t("Rows in ten equal steps: {counts}", { counts: bins.join(", ") })}
        >
          {bins.map((rows, at) => (
            <div key={at} title={t("{count} row(s)", { count: rows })} style={{ height: `${(100 * rows) / most}%` }} />
          ))}
        </div>
      )}
      {minimum && (
        <Text size="xs" mt={4}>
          {t("{least} to {greatest}", { least: minimum, greatest: maximum })}
          {median && ` · ${t("median {value}", { value: median })}`}
        </Text>
      )}
      {common.slice(0, COMMON_VALUES).map(({ label, rows }) => (
        <Group
          key={label}
          className="share"
          style={{ "--share": `${(100 * rows) / most}%` }}
          justify="space-between"
          wrap="nowrap"
          mt={2}
        >
          <Text size="xs" truncate>
            {label}
          </Text>
          <Text size="xs">{rows.toLocaleString(language)}</Text>
        </Group>
      ))}
    </Paper>
  );
}
