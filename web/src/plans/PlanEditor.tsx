import { Button, Group, Paper, Stack, Text, Textarea, TextInput } from "@mantine/core";
import { useMutation } from "@tanstack/react-query";
import { ArrowDown, ArrowUp, Plus, ShieldAlert, X } from "lucide-react";
import { type KeyboardEvent, useRef, useState } from "react";
import { api, reply, type Schemas } from "../api/client";
import { refresh } from "../api/queries";
import { t } from "../language";
import { IconButton } from "../parts/controls";
import { decide, type Plan } from "./usePlans";

type Steps = Schemas["StepEdit"][];
type Change = (steps: Steps) => Steps;

const LONGEST_STEP = 1000;

const editable = (plan: Plan): Steps => plan.steps.map(({ id, text, is_risky }) => ({ id, text, is_risky }));
const isEnter = (event: KeyboardEvent) => event.key === "Enter" && !event.nativeEvent.isComposing;

function moved(id: string, by: number): Change {
  return (steps) => {
    const at = steps.findIndex((step) => step.id === id);
    return steps.toSpliced(at, 1).toSpliced(Math.max(at + by, 0), 0, ...steps.slice(at, at + 1));
  };
}

/** Every edit is stored at once, so it outlives the page and the server. They are sent in turn, and approval last. */
function useEditing(fetched: Plan) {
  const [saved, setSaved] = useState(fetched);
  const plan = saved.version > fetched.version ? saved : fetched;
  const [typed, setTyped] = useState<Record<string, string>>({});
  const latest = useRef({ plan, typed });
  latest.current = { plan: latest.current.plan.version > plan.version ? latest.current.plan : plan, typed };

  async function save(change: Change) {
    const { plan, typed } = latest.current;
    const steps = change(editable(plan).map((step) => ({ ...step, text: typed[step.id ?? ""]?.trim() || step.text })));
    if (JSON.stringify(steps) !== JSON.stringify(editable(plan))) {
      const params = { path: { plan_id: plan.id } };
      const body = { version: plan.version, steps };
      const stored = await reply(api.PUT("/api/plans/{plan_id}", { params, body }));
      latest.current.plan = stored;
      setSaved(stored);
    }
    setTyped((now) => Object.fromEntries(Object.entries(now).filter(([id, text]) => text !== typed[id])));
  }

  const scope = { id: plan.id };
  const edit = useMutation({ scope, mutationFn: save, onSettled: () => void refresh("plans") });
  const settle = useMutation({
    scope,
    mutationFn: async ({ change, ...decision }: Schemas["Decision"] & { change: Change }) => {
      await save(change);
      await decide(plan, decision);
    },
    onSettled: () => refresh("plans", "chat", "chats", "run"),
  });
  const type = (id: string, text: string) => setTyped((now) => ({ ...now, [id]: text }));
  return { plan, typed, type, edit: edit.mutate, settle };
}

export function PlanEditor({ waiting }: { waiting: Plan }) {
  const { plan, typed, type, edit, settle } = useEditing(waiting);
  const [added, setAdded] = useState("");
  const withAdded: Change = (steps) => (added.trim() ? [...steps, { text: added, is_risky: false }] : steps);

  function add() {
    setAdded("");
    edit(withAdded, { onError: () => setAdded((since) => since || added) });
  }

  return (
    <Paper component="section" aria-label={t("A plan waits for you")} withBorder p="sm" bd="1px solid var(--doubt)">
      <Stack component="fieldset" gap={6} m={0} p={0} bd={0} miw={0} {...{ disabled: settle.isPending }}>
        <Text fw={600} className="words" role="alert" lineClamp={2}>
          {plan.title}
        </Text>
        <Stack component="ol" gap={4} m={0} p={0} mah="32dvh" style={{ overflowY: "auto" }}>
          {plan.steps.map(({ id, text, state, is_risky, explores }, at) => {
            const number = at + 1;
            const isOver = state !== "open";
            const marked: Change = (steps) =>
              steps.map((step) => (step.id === id ? { ...step, is_risky: !is_risky } : step));
            return (
              <Group component="li" key={id} gap={2} justify="end">
                <Textarea
                  flex="1 1 14rem"
                  autosize
                  maxLength={LONGEST_STEP}
                  disabled={isOver}
                  aria-label={t("Step {number}", { number })}
                  leftSection={<Text size="sm">{number}</Text>}
                  value={typed[id] ?? text}
                  onChange={(event) => type(id, event.target.value)}
                  onBlur={() => edit((steps) => steps)}
                  onKeyDown={(event) => {
                    if (!isEnter(event)) return;
                    event.preventDefault();
                    edit((steps) => steps);
                  }}
                />
                <Group gap={0} wrap="nowrap" style={{ visibility: isOver ? "hidden" : undefined }}>
                  <IconButton
                    label={t(explores ? "Step {number} explores, so it is reviewed" : "Review step {number} as risky", {
                      number,
                    })}
                    icon={ShieldAlert}
                    aria-pressed={is_risky || explores}
                    aria-disabled={explores}
                    {...(is_risky || explores ? { variant: "light", color: "orange" } : {})}
                    onClick={() => explores || edit(marked)}
                  />
                  <IconButton
                    label={t("Move step {number} up", { number })}
                    icon={ArrowUp}
                    disabled={at === 0}
                    onClick={() => edit(moved(id, -1))}
                  />
                  <IconButton
                    label={t("Move step {number} down", { number })}
                    icon={ArrowDown}
                    disabled={number === plan.steps.length}
                    onClick={() => edit(moved(id, 1))}
                  />
                  <IconButton
                    label={t("Delete step {number}", { number })}
                    icon={X}
                    disabled={plan.steps.length === 1}
                    onClick={() => edit((steps) => steps.filter((step) => step.id !== id))}
                  />
                </Group>
              </Group>
            );
          })}
        </Stack>
        <Group gap="xs" justify="end">
          <TextInput
            flex="1 1 14rem"
            maxLength={LONGEST_STEP}
            aria-label={t("Add a step")}
            placeholder={t("Add a step")}
            rightSection={<IconButton label={t("Add it")} icon={Plus} disabled={!added.trim()} onClick={add} />}
            value={added}
            onChange={(event) => setAdded(event.target.value)}
            onKeyDown={(event) => isEnter(event) && add()}
          />
          <Button variant="default" onClick={() => settle.mutate({ approve: false, change: (steps) => steps })}>
            {t("Deny")}
          </Button>
          <Button onClick={() => settle.mutate({ approve: true, change: withAdded })}>{t("Approve and run")}</Button>
        </Group>
      </Stack>
    </Paper>
  );
}
