import { Group, Stack, Title } from "@mantine/core";
import { useDocumentTitle } from "@mantine/hooks";
import type { ReactNode } from "react";

type Props = { title: string; actions?: ReactNode; isWide?: boolean; children: ReactNode };

export function Page({ title, actions, isWide, children }: Props) {
  useDocumentTitle(`${title} · Tallyclaw`);
  return (
    <div className="page">
      <Stack className="column" data-wide={isWide || undefined} py="xl">
        <Group justify="space-between">
          <Title order={1} className="words">
            {title}
          </Title>
          <Group gap="xs">{actions}</Group>
        </Group>
        {children}
      </Stack>
    </div>
  );
}
