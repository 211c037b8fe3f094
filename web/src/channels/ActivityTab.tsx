import { Anchor, Badge, Group, Loader, Paper, Stack, Text } from "@mantine/core";
import { MessagesSquare } from "lucide-react";
import { Link } from "react-router";
import type { Schemas } from "../api/client";
import { Prose } from "../chat/Answer";
import { Request } from "../chat/ApprovalCard";
import { withPlaceholders } from "../chat/figures";
import { isWorking } from "../chat/useTurn";
import { type Phrase, t } from "../language";
import { moment } from "../language/formats";
import { Empty, Failure, Loaded } from "../parts/Loaded";
import { chatPath } from "../shell/ChatList";
import { type TabProps, titleOf, useChannelRuns } from "./queries";

type Run = Schemas["ChannelRun"];

const STATUSES: Record<Run["status"], { label: Phrase; color?: string }> = {
  queued: { label: "Waiting in line", color: "gray" },
  running: { label: "Working" },
  waiting_approval: { label: "Waiting for their reply", color: "gray" },
  stopping: { label: "Stopping", color: "gray" },
  completed: { label: "Answered", color: "gray" },
  failed: { label: "Failed", color: "red" },
  cancelled: { label: "Stopped", color: "gray" },
};

export function ActivityTab({ channels }: TabProps) {
  return (
    <Loaded query={useChannelRuns(1000)}>
      {(runs) =>
        runs.length ? (
          <Stack>
            {inOrder(runs).map((run) => (
              <Card key={run.id} run={run} app={titleOf(channels, run.channel)} />
            ))}
            <Text size="xs" c="dimmed">
              {t("A figure with ✓ matches its query, one with ° was computed in Python, and one with ⚠ is unverified.")}
            </Text>
          </Stack>
        ) : (
          <Empty icon={MessagesSquare}>{t("Questions from chat apps show here as they are worked on.")}</Empty>
        )
      }
    </Loaded>
  );
}

/** What waits for the owner is first, oldest at the top, so that a new question moves no button under the pointer. */
function inOrder(runs: Run[]): Run[] {
  const waits = (run: Run) => run.approvals.length > 0;
  return [...runs.filter(waits).reverse(), ...runs.filter((run) => !waits(run))];
}

function Card({ run, app }: { run: Run; app?: string }) {
  const { label, color } = run.approvals.length
    ? ({ label: "Needs you", color: "orange" } as const)
    : STATUSES[run.status];
  return (
    <Paper component="article" withBorder p="md">
      <Stack gap="sm">
        <Group gap="xs" wrap="nowrap" align="start">
          <Stack gap={0} flex={1} miw={0}>
            <Text fw={600} truncate title={run.asker}>
              {run.asker}
            </Text>
            <Text size="xs" c="dimmed">
              {[app, run.is_in_a_group && t("in a group"), moment(run.asked_at)].filter(Boolean).join(" · ")}
            </Text>
          </Stack>
          {isWorking(run) && <Loader size={14} mt={3} flex="none" />}
          <Badge color={color} flex="none">
            {t(label)}
          </Badge>
        </Group>
        <div className="question words">{run.question}</div>
        {run.steps.length > 0 && (
          <Stack gap={4} pl="md" style={{ borderLeft: "2px solid var(--line)" }}>
            {run.steps.map((step, place) => (
              <Step key={place} {...step} />
            ))}
          </Stack>
        )}
        {run.approvals.map((approval) => (
          <Request key={approval.id} approval={approval} />
        ))}
        <Outcome run={run} />
        {run.session_id && (
          <Anchor component={Link} to={chatPath(run.session_id)} size="sm">
            {t("Open the chat")}
          </Anchor>
        )}
      </Stack>
    </Paper>
  );
}

function Step({ words, detail, outcome }: Schemas["StepView"]) {
  const line = outcome ? `${words}: ${outcome}` : words;
  return detail ? (
    <details>
      <summary>{line}</summary>
      <pre className="code">{detail}</pre>
    </details>
  ) : (
    <Text size="sm" c="dimmed" className="words">
      {line}
    </Text>
  );
}

function Outcome({ run: { status, answer } }: { run: Run }) {
  if (status === "failed") return <Failure cause={answer} />;
  if (!answer || answer === "Stopped.") return null;
  return (
    <div className="answer">
      <Prose {...withPlaceholders([{ text: answer, figure: null }])} />
    </div>
  );
}
