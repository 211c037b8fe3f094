import { Badge, Group, Stack, Text, Title } from "@mantine/core";
import type { ReactNode } from "react";
import type { Schemas } from "../api/client";
import { t } from "../language";
import { isOpen } from "./useTurn";

export type PanelProps = { chat: Schemas["Session"] };

/** For a query's key: it changes whenever a run may have left something new. */
export const progressOf = ({ runs }: Schemas["Session"]) =>
  `${runs.length} ${runs.filter(isOpen).map((run) => run.status)}`;

export function Panel({
  title,
  attention,
  empty,
  children,
}: {
  title: string;
  attention?: number;
  empty?: string | false;
  children: ReactNode;
}) {
  return (
    <Stack gap={8}>
      <Group justify="space-between">
        <Title order={2} size="h3">
          {title}
        </Title>
        {!!attention && <Badge color="orange">{t("{count} to check", { count: attention })}</Badge>}
      </Group>
      {empty && (
        <Text size="xs" c="dimmed">
          {empty}
        </Text>
      )}
      {children}
    </Stack>
  );
}
