import { Box, Button, Group, Paper, Switch, Text, Textarea } from "@mantine/core";
import { ArrowUpToLine, Pencil, X } from "lucide-react";
import { useState } from "react";
import { api, ofChat, ofRun, type Schemas } from "../api/client";
import { useAction } from "../api/queries";
import { t } from "../language";
import { IconButton } from "../parts/controls";

/** The questions that wait for their turn. */
export function Line({ chat, waiting }: { chat: Schemas["Session"]; waiting: Schemas["RunSummary"][] }) {
  const hold = useAction(
    (is_held: boolean) => api.PATCH("/api/sessions/{session_id}", { ...ofChat(chat.id), body: { is_held } }),
    "chat",
    "chats",
  );
  if (!waiting.length && !chat.is_held) return null;
  return (
    <Paper component="section" aria-label={t("Waiting in line")} withBorder px="sm" py={6} bg="var(--panel)">
      <Group justify="space-between">
        <Text size="xs" fw={600} c="dimmed">
          {t("Waiting in line")} ({waiting.length})
        </Text>
        <Switch
          size="xs"
          label={t("Hold the line")}
          checked={hold.isPending ? hold.variables : chat.is_held}
          onChange={(event) => hold.mutate(event.target.checked)}
        />
      </Group>
      <Box component="ol" m={0} p={0} mah="22dvh" style={{ overflowY: "auto" }}>
        {waiting.map((run, place) => (
          <Entry key={run.id} run={run} isFirst={place === 0} />
        ))}
      </Box>
    </Paper>
  );
}

function Entry({ run, isFirst }: { run: Schemas["RunSummary"]; isFirst: boolean }) {
  const [wording, setWording] = useState<string | null>(null);
  const change = useAction(
    (body: Schemas["RunChange"]) => api.PATCH("/api/runs/{run_id}", { ...ofRun(run.id), body }),
    "chat",
  );
  const drop = useAction(() => api.POST("/api/runs/{run_id}/stop", ofRun(run.id)), "chat");
  const save = () => change.mutate({ question: wording }, { onSuccess: () => setWording(null) });
  return (
    <Group component="li" gap={2} wrap="nowrap" mt={2}>
      {wording === null ? (
        <>
          <Text size="sm" truncate flex={1}>
            {run.question}
          </Text>
          {!isFirst && (
            <IconButton
              label={t("Move to the front")}
              icon={ArrowUpToLine}
              onClick={() => change.mutate({ is_next: true })}
            />
          )}
          <IconButton label={t("Reword")} icon={Pencil} onClick={() => setWording(run.question)} />
          <IconButton label={t("Drop")} icon={X} onClick={() => drop.mutate()} />
        </>
      ) : (
        <>
          <Textarea
            aria-label={t("Reword")}
            size="xs"
            flex={1}
            autosize
            autoFocus
            value={wording}
            onChange={(event) => setWording(event.target.value)}
            onKeyDown={(event) => {
              if (event.key === "Escape") setWording(null);
              if (event.key !== "Enter" || event.shiftKey || event.nativeEvent.isComposing) return;
              event.preventDefault();
              save();
            }}
          />
          <Button size="xs" onClick={save}>
            {t("Save")}
          </Button>
        </>
      )}
    </Group>
  );
}
