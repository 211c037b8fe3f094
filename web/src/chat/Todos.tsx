import { Group, Paper, Stack, Text } from "@mantine/core";
import { Circle, CircleCheck, CircleDot } from "lucide-react";
import { t } from "../language";
import type { CardProps } from "./TurnView";

const STATES = { done: [CircleCheck, "Done"], doing: [CircleDot, "Working"], open: [Circle, "To do"] } as const;

export function Todos({ turn }: CardProps) {
  if (!turn.todos.length) return null;
  return (
    <Paper component="section" aria-label={t("To do")} withBorder p="sm">
      <Stack gap={4}>
        {turn.todos.map(({ text, state = "open" }, place) => {
          const [Icon, label] = STATES[state];
          return (
            <Group key={place} gap="xs" wrap="nowrap" c={state === "done" ? "dimmed" : undefined}>
              <Icon size={14} role="img" aria-hidden={false} aria-label={t(label)} style={{ flex: "none" }} />
              <Text size="sm" className="words">
                {text}
              </Text>
            </Group>
          );
        })}
      </Stack>
    </Paper>
  );
}
