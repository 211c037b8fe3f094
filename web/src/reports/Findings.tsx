import { Badge, Button, Group, NativeSelect, Paper, Stack, Text, TextInput } from "@mantine/core";
import { Check, CircleDashed, CircleX, Lightbulb, TriangleAlert } from "lucide-react";
import { api, ofChat, type Schemas } from "../api/client";
import { useAction } from "../api/queries";
import { Answer } from "../chat/Answer";
import { type Phrase, t } from "../language";
import { Caution, Empty, Loaded } from "../parts/Loaded";
import { Section } from "../settings/form";
import { useAccess } from "../shell/SignIn";
import { useLedger } from "./queries";

const VERDICTS = {
  passed: [Check, "Passed", "var(--good)"],
  warning: [TriangleAlert, "Warning", "var(--doubt)"],
  blocker: [CircleX, "Blocker", "var(--mantine-color-error)"],
  not_run: [CircleDashed, "Not run", "var(--mantine-color-dimmed)"],
} as const;
const STATES: Record<string, Phrase> = {
  open: "Open",
  testing: "Testing",
  confirmed: "Confirmed",
  rejected: "Rejected",
  needs_domain_input: "Needs you",
  out_of_scope: "Out of scope",
  ready: "Ready",
  ready_with_caveats: "Ready, with caveats",
  blocked: "Blocked",
};
const PURPOSES = { querying: "Querying", dashboard: "A dashboard", modelling: "Modelling" } as const;

export function Findings({ chatId }: { chatId: string }) {
  return (
    <Loaded query={useLedger(chatId)} height={200}>
      {({ hypotheses, findings, readiness, tables }) => (
        <Stack gap="xl">
          {hypotheses.length > 0 && (
            <Section title={t("Hypotheses")}>
              {hypotheses.map(({ name, text, state, note, finding }) => (
                <Group key={name} wrap="nowrap" align="start" justify="space-between">
                  <Text size="sm" className="words">
                    <b>{name}</b> {text}{" "}
                    <Text span inherit c="dimmed">
                      {[finding, note].filter(Boolean).join(" · ")}
                    </Text>
                  </Text>
                  <Badge color={state === "confirmed" ? "tally" : "gray"} flex="none">
                    {t(STATES[state] as Phrase)}
                  </Badge>
                </Group>
              ))}
            </Section>
          )}
          <Section title={t("Findings")}>
            {findings.map((finding) => (
              <Finding key={finding.name} chatId={chatId} finding={finding} />
            ))}
            {!findings.length && (
              <Empty icon={Lightbulb}>{t("What an analysis finds is kept here, with its evidence.")}</Empty>
            )}
          </Section>
          <Section title={t("Is the data ready?")}>
            {readiness.map(({ table, purpose, verdict, is_stale, checks }) => (
              <Paper key={table + purpose} withBorder p="sm">
                <Group justify="space-between" mb="xs">
                  <Text fw={600} size="sm">
                    {table} · {t(PURPOSES[purpose])}
                  </Text>
                  <Badge color={is_stale || verdict !== "ready" ? "orange" : "tally"}>
                    {is_stale ? t("Stale") : t(STATES[verdict] as Phrase)}
                  </Badge>
                </Group>
                <Checks checks={checks} />
              </Paper>
            ))}
            <ReadinessForm chatId={chatId} tables={tables} />
          </Section>
        </Stack>
      )}
    </Loaded>
  );
}

function Finding({ chatId, finding }: { chatId: string; finding: Schemas["FindingView"] }) {
  const { name, severity, replaced_by, stale, checks } = finding;
  const { read_only } = useAccess();
  const validate = useAction(
    () =>
      api.POST("/api/sessions/{session_id}/findings/{name}/validation", {
        params: { path: { session_id: chatId, name } },
      }),
    "ledger",
  );
  // What code wrote is literal, so nothing in a cell may pass for Markdown.
  const literal = (text: string) => (finding.by_model ? text : text.replace(/[\\`*_[\]<>#~|]/g, "\\$&"));
  const parts = finding.parts.map((part) => (part.figure === null ? { ...part, text: literal(part.text) } : part));
  return (
    <Paper component="section" aria-label={name} withBorder p="sm">
      <Stack gap="xs">
        <Group gap="xs">
          <Text fw={600} size="sm">
            {name}
          </Text>
          {severity !== "info" && <Badge color="orange">{t(VERDICTS[severity][1])}</Badge>}
          {replaced_by && <Badge color="gray">{t("Replaced by {name}", { name: replaced_by })}</Badge>}
        </Group>
        <Answer turn={{ parts, figures: finding.figures }} />
        {stale.length > 0 && <Caution>{t("Stale: {names} has changed since.", { names: stale.join(", ") })}</Caution>}
        <Checks checks={checks} />
        {!(checks.length || replaced_by || stale.length || read_only) && (
          <Group>
            <Button size="xs" variant="default" loading={validate.isPending} onClick={() => validate.mutate()}>
              {t("Validate it")}
            </Button>
          </Group>
        )}
      </Stack>
    </Paper>
  );
}

function Checks({ checks }: { checks: Schemas["Check"][] }) {
  return (
    <Stack gap={2}>
      {checks.map(({ name, verdict, detail }, place) => {
        const [Icon, label, colour] = VERDICTS[verdict];
        return (
          <Group key={place} gap={6} wrap="nowrap" align="start">
            <Icon
              size={14}
              color={colour}
              role="img"
              aria-hidden={false}
              aria-label={t(label)}
              style={{ flex: "none", marginTop: 2 }}
            />
            <Text size="xs" className="words">
              <b>{name}</b> {detail}
            </Text>
          </Group>
        );
      })}
    </Stack>
  );
}

function ReadinessForm({ chatId, tables }: { chatId: string; tables: string[] }) {
  const check = useAction(
    (form: FormData) =>
      api.POST("/api/sessions/{session_id}/readiness", {
        ...ofChat(chatId),
        body: Object.fromEntries(form) as Schemas["ReadinessRequest"],
      }),
    "ledger",
  );
  if (useAccess().read_only || !tables.length) return null;
  return (
    <form action={check.mutate}>
      <Group align="end">
        <NativeSelect name="table" label={t("Table")} data={tables} />
        <NativeSelect
          name="purpose"
          label={t("For")}
          data={Object.entries(PURPOSES).map(([value, label]) => ({ value, label: t(label) }))}
        />
        <TextInput name="target" label={t("The column to predict, if any")} flex="1 1 12rem" />
        <Button type="submit" variant="default" loading={check.isPending}>
          {t("Check it")}
        </Button>
      </Group>
    </form>
  );
}
