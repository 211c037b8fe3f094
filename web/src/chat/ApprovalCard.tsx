import { Button, Group, Paper, Stack, Text, TextInput } from "@mantine/core";
import { useState } from "react";
import { api, type Schemas } from "../api/client";
import { useAction } from "../api/queries";
import { t } from "../language";
import { useAccess } from "../shell/SignIn";
import type { CardProps } from "./TurnView";

// What is approved must be what is seen, so characters that hide or reorder text are spelled out.
const INVISIBLE = /[^\P{C}\n\t]/gu;

export function Arguments({ values }: { values: Record<string, unknown> }) {
  return Object.entries(values).map(([name, value]) => (
    <pre key={name} className="code">
      <Text span inherit c="dimmed">
        {name}:{" "}
      </Text>
      {(typeof value === "string" && value ? value : JSON.stringify(value, null, 2)).replace(
        INVISIBLE,
        (found) => `\\u{${found.codePointAt(0)?.toString(16)}}`,
      )}
    </pre>
  ));
}

export function ApprovalCard({ turn }: CardProps) {
  return turn.approval && <Request key={turn.approval.id} approval={turn.approval} />;
}

export function Request({ approval }: { approval: Schemas["ApprovalView"] }) {
  const [words, setWords] = useState("");
  const decide = useAction(
    (body: Schemas["Decision"]) =>
      api.POST("/api/approvals/{approval_id}", { params: { path: { approval_id: approval.id } }, body }),
    "chat",
    "chats",
    "run",
    "channel-runs",
  );
  const { kind, tool } = approval;
  const isQuestion = kind === "question";
  const heading = {
    question: String(approval.arguments.question),
    approval: t("Allow {tool}?", { tool }),
    outcome_unknown: t("Outcome unknown: {tool} was cut off, and may have taken effect. Run it again?", { tool }),
  }[kind];
  const settle = (approve: boolean, feedback = words) => decide.mutate({ approve, feedback });
  return (
    <Paper component="section" aria-label={t("Needs you")} withBorder p="md" bd="1px solid var(--doubt)">
      <Stack
        component="fieldset"
        gap="xs"
        m={0}
        p={0}
        bd={0}
        miw={0}
        {...{ disabled: useAccess().read_only || decide.isPending }}
      >
        <Text fw={600} className="words" role="alert">
          {heading}
        </Text>
        {isQuestion ? (
          <Group gap="xs">
            {((approval.arguments.options ?? []) as string[]).map((option, place) => (
              <Button key={place} variant="default" onClick={() => settle(true, option)}>
                {option}
              </Button>
            ))}
          </Group>
        ) : (
          <Arguments values={approval.arguments} />
        )}
        <Group gap="xs">
          <TextInput
            flex="1 1 16rem"
            aria-label={isQuestion ? t("Your answer") : t("If you deny it, tell the model why")}
            placeholder={isQuestion ? t("Your answer") : t("If you deny it, tell the model why")}
            value={words}
            onChange={(event) => setWords(event.target.value)}
            onKeyDown={(event) =>
              event.key === "Enter" && !event.nativeEvent.isComposing && words.trim() && settle(isQuestion)
            }
          />
          <Button variant="default" onClick={() => settle(false)}>
            {isQuestion ? t("Skip") : t("Deny")}
          </Button>
          <Button disabled={isQuestion && !words.trim()} onClick={() => settle(true, isQuestion ? words : "")}>
            {{ question: t("Answer"), approval: t("Approve"), outcome_unknown: t("Run it again") }[kind]}
          </Button>
        </Group>
      </Stack>
    </Paper>
  );
}
