import { Group, RingProgress, Text, Tooltip } from "@mantine/core";
import { useQuery } from "@tanstack/react-query";
import type { Schemas } from "../api/client";
import { t } from "../language";
import { turnQuery } from "./useTurn";

export function ContextMeter({ run }: { run?: Schemas["RunSummary"] }) {
  return run ? <Meter run={run} /> : null;
}

function Meter({ run }: { run: Schemas["RunSummary"] }) {
  const usage = useQuery(turnQuery(run)).data?.usage;
  if (!usage?.window || !usage.context) return null;
  const share = Math.min(100, Math.ceil((100 * usage.context) / usage.window));
  const label = t("Context: {used} of {window} tokens", { used: usage.context, window: usage.window });
  return (
    <Tooltip label={label}>
      <Group gap={2} wrap="nowrap" role="meter" aria-label={label} aria-valuenow={share} tabIndex={0}>
        <RingProgress size={22} thickness={3} sections={[{ value: share, color: share > 70 ? "orange" : "tally" }]} />
        <Text size="xs" c="dimmed">
          {share}%
        </Text>
      </Group>
    </Tooltip>
  );
}
