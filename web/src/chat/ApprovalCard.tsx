import { Button, Group, Paper, Stack, Text, TextInput } from "@mantine/core";
import { type ReactNode, useState } from "react";
import { api, type Schemas } from "../api/client";
import { useAction } from "../api/queries";
import { t } from "../language";
import { Caution } from "../parts/Loaded";
import { Terms } from "../parts/Terms";
import { useAccess } from "../shell/SignIn";
import type { CardProps } from "./TurnView";

// What is approved must be what is seen, so characters that hide or reorder text are spelled out.
const INVISIBLE = /[^\P{C}\n\t]/gu;
const ACTIONS = {
  question: "Answer",
  approval: "Approve",
  plan: "Approve",
  risk: "Accept the risk",
  outcome_unknown: "Run it again",
  autopilot: "Make the autopilot",
} as const;
const TERMS = ["Name", "When", "Next", "Runs", "Reads", "Tells", "Goes to"] as const;

export const spelledOut = (text: string) =>
  text.replace(INVISIBLE, (found) => `\\u{${found.codePointAt(0)?.toString(16)}}`);

export function Arguments({ values }: { values: Record<string, unknown> }) {
  return Object.entries(values).map(([name, value]) => (
    <pre key={name} className="code">
      <Text span inherit c="dimmed">
        {name}:{" "}
      </Text>
      {spelledOut(typeof value === "string" && value ? value : JSON.stringify(value, null, 2))}
    </pre>
  ));
}

/** A plan waits beside the composer instead. */
export function ApprovalCard({ turn: { approval } }: CardProps) {
  return approval && approval.kind !== "plan" && <Request key={approval.id} approval={approval} />;
}

function AutopilotTerms({ approval }: { approval: Schemas["ApprovalView"] }) {
  const { terms, cautions } = approval.arguments as { terms: Record<string, string>; cautions: string[] };
  const named = (name: string) => TERMS.filter((each) => each === name).map((each) => t(each))[0] ?? name;
  return (
    <>
      <Terms terms={Object.entries(terms).map(([name, words]) => [named(name), spelledOut(words)])} />
      {cautions.map((text) => (
        <Caution key={text}>{text}</Caution>
      ))}
    </>
  );
}

export function Request({ approval, children }: { approval: Schemas["ApprovalView"]; children?: ReactNode }) {
  const [words, setWords] = useState("");
  const decide = useAction(
    (body: Schemas["Decision"]) =>
      api.POST("/api/approvals/{approval_id}", { params: { path: { approval_id: approval.id } }, body }),
    "chat",
    "chats",
    "run",
    "plans",
    "channel-runs",
    "autopilots",
  );
  const { kind, tool } = approval;
  const isQuestion = kind === "question";
  const heading = {
    question: String(approval.arguments.question),
    approval: t("Allow {tool}?", { tool }),
    outcome_unknown: t("Outcome unknown: {tool} was cut off, and may have taken effect. Run it again?", { tool }),
    plan: approval.request,
    risk: t("Accept the risk, and count this step as done? {step}", { step: String(approval.arguments.step) }),
    autopilot: t("Make this autopilot?"),
  }[kind];
  const invitation = t(
    isQuestion ? "Your answer" : kind === "autopilot" ? "Or say what to change" : "If you deny it, tell the model why",
  );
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
              <Button key={place} variant="default" h="auto" py={8} onClick={() => settle(true, option)}>
                <span className="words">{option}</span>
              </Button>
            ))}
          </Group>
        ) : kind === "risk" ? (
          (approval.arguments.obstacles as string[]).map((text) => <Caution key={text}>{text}</Caution>)
        ) : kind === "autopilot" ? (
          <AutopilotTerms approval={approval} />
        ) : (
          kind !== "plan" && <Arguments values={approval.arguments} />
        )}
        {children}
        <Group gap="xs">
          <TextInput
            flex="1 1 16rem"
            aria-label={invitation}
            placeholder={invitation}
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
            {t(ACTIONS[kind])}
          </Button>
        </Group>
      </Stack>
    </Paper>
  );
}
