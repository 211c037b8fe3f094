import { Anchor, Button, Group, Stack, Text, TextInput } from "@mantine/core";
import { useDisclosure } from "@mantine/hooks";
import { Circle, CircleAlert, CircleCheck, CircleDot, CircleSlash } from "lucide-react";
import { useState } from "react";
import { api } from "../api/client";
import { useAction } from "../api/queries";
import { useEvidence } from "../chat/EvidenceDrawer";
import { Panel, type PanelProps } from "../chat/Panel";
import { t } from "../language";
import { Dialog } from "../parts/controls";
import { Loaded } from "../parts/Loaded";
import { ExperimentTable, useExperiments } from "../projects/Experiments";
import { useAccess } from "../shell/SignIn";
import { doneIn, type Plan, type Step, usePlans } from "./usePlans";

const STATES = {
  open: [Circle, "To do", "var(--mantine-color-dimmed)"],
  doing: [CircleDot, "Working", "var(--mantine-color-anchor)"],
  done: [CircleCheck, "Done", "var(--mantine-color-anchor)"],
  skipped: [CircleSlash, "Skipped", "var(--mantine-color-dimmed)"],
  blocked: [CircleAlert, "Held back", "var(--doubt)"],
} as const;
const DECISIONS = { pending: "Waits for your approval", denied: "Denied", expired: "Never approved" } as const;

export function PlansPanel({ chat }: PanelProps) {
  const plans = usePlans(chat).toReversed();
  const held = plans.flatMap((plan) => plan.steps).filter((step) => step.state === "blocked");
  return (
    <Panel title={t("Plans")} attention={held.length} empty={!plans.length && t("Switch Plan on to get one first.")}>
      {plans.map((plan, at) => (
        <details key={plan.id} open={at === 0} aria-label={plan.title}>
          <summary style={{ cursor: "pointer" }}>
            <Text span size="sm" fw={600} className="words">
              {plan.title}
            </Text>
            <Text span display="block" size="xs" c="dimmed">
              {plan.decision === "approved" ? t("{done} of {total} done", doneIn(plan)) : t(DECISIONS[plan.decision])}
            </Text>
          </summary>
          <Stack component="ol" gap={8} m={0} p={0} mt={6}>
            {plan.steps.map((step) => (
              <StepView key={step.id} chatId={chat.id} plan={plan} step={step} />
            ))}
          </Stack>
        </details>
      ))}
    </Panel>
  );
}

type StepProps = { chatId: string; plan: Plan; step: Step };

function StepView({ chatId, plan, step }: StepProps) {
  const [Icon, label, color] = STATES[step.state];
  const show = useEvidence();
  const [isComparing, comparing] = useDisclosure();
  const { read_only } = useAccess();
  const earlier = step.builds_on.map((id) => plan.steps.findIndex((each) => each.id === id) + 1).join(", ");
  const isReviewed = step.is_risky || step.explores;
  const remarks = [
    earlier && t("Builds on step {number}", { number: earlier }),
    isReviewed && ["open", "doing"].includes(step.state) && t("Needs review"),
    isReviewed && step.state === "done" && step.accepted_risk === null && t("Validated and reviewed"),
    step.state === "skipped" && step.note,
    ...step.obstacles,
    step.accepted_risk !== null && `${t("You accepted the risk.")} ${step.accepted_risk}`,
  ];
  return (
    <Group component="li" gap={6} wrap="nowrap" align="start">
      <Icon
        size={14}
        role="img"
        aria-hidden={false}
        aria-label={t(label)}
        style={{ flex: "none", marginTop: 3, color }}
      />
      <Stack gap={2} miw={0} flex={1}>
        <Text size="sm" className="words">
          {step.text}
        </Text>
        <Group gap="0 8px">
          {step.results.map(({ id, name }) => (
            <Anchor key={id} component="button" size="xs" onClick={() => show({ resultId: id })}>
              {name}
            </Anchor>
          ))}
          {step.experiments.map(({ id, name }) => (
            <Anchor key={id} component="button" size="xs" truncate onClick={comparing.open}>
              {t("Experiment: {name}", { name })}
            </Anchor>
          ))}
        </Group>
        {remarks.filter(Boolean).map((text, place) => (
          <Text key={place} size="xs" c="dimmed" className="words">
            {text}
          </Text>
        ))}
        {step.state === "blocked" && !read_only && <RiskForm plan={plan} step={step} />}
        {isComparing && <ItsExperiments chatId={chatId} step={step} onClose={comparing.close} />}
      </Stack>
    </Group>
  );
}

function ItsExperiments({ chatId, step, onClose }: Omit<StepProps, "plan"> & { onClose: () => void }) {
  const isItsOwn = ({ id }: { id: string }) => step.experiments.some((each) => each.id === id);
  return (
    <Dialog aria-label={t("Experiments")} size="70rem" zIndex={300} onClose={onClose}>
      <Loaded query={useExperiments(chatId)}>
        {({ experiments, store }) => <ExperimentTable experiments={experiments.filter(isItsOwn)} store={store} />}
      </Loaded>
    </Dialog>
  );
}

function RiskForm({ plan, step }: Omit<StepProps, "chatId">) {
  const [reason, setReason] = useState("");
  const params = { path: { plan_id: plan.id, step_id: step.id } };
  const accept = useAction(
    () => api.POST("/api/plans/{plan_id}/steps/{step_id}/risk", { params, body: { reason } }),
    "plans",
  );
  return (
    <>
      <TextInput
        size="xs"
        aria-label={t("Why it may count as done")}
        placeholder={t("Why it may count as done")}
        value={reason}
        onChange={(event) => setReason(event.target.value)}
      />
      <Button size="compact-xs" variant="default" disabled={!reason.trim()} onClick={() => accept.mutate()}>
        {t("Accept the risk")}
      </Button>
    </>
  );
}
