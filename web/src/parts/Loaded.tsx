import { Alert, Button, Skeleton, Stack, Text } from "@mantine/core";
import type { UseQueryResult } from "@tanstack/react-query";
import { CircleAlert, type LucideIcon, TriangleAlert } from "lucide-react";
import type { ReactNode } from "react";
import { causeOf } from "../api/queries";
import { t } from "../language";

type Props<T> = { query: UseQueryResult<T>; height?: number; children: (data: T) => ReactNode };

/** The loading and error states of anything that is fetched. What was fetched before stays on view. */
export function Loaded<T>({ query, height = 80, children }: Props<T>) {
  if (query.data !== undefined) return children(query.data);
  if (!query.error) return <Skeleton height={height} radius="md" role="status" aria-label={t("Loading")} />;
  return (
    <Failure cause={causeOf(query.error)}>
      <Button size="compact-sm" variant="default" mt="xs" display="block" onClick={() => query.refetch()}>
        {t("Try again")}
      </Button>
    </Failure>
  );
}

export function Failure({ cause, children }: { cause: string | Error | null; children?: ReactNode }) {
  if (!cause) return null;
  return (
    <Alert color="red" p="sm" icon={<CircleAlert size={18} />}>
      <span className="words">{typeof cause === "string" ? cause : causeOf(cause)}</span>
      {children}
    </Alert>
  );
}

export function Caution({ children }: { children: ReactNode }) {
  return (
    <Alert color="orange" p="xs" role="note" icon={<TriangleAlert size={16} />} className="words">
      {children}
    </Alert>
  );
}

export function Empty({ icon: Icon, children }: { icon: LucideIcon; children: ReactNode }) {
  return (
    <Stack align="center" gap={6} py="lg" c="dimmed">
      <Icon size={22} />
      <Text size="sm" ta="center">
        {children}
      </Text>
    </Stack>
  );
}
