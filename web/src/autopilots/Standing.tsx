import { Anchor, Badge, Loader, Text } from "@mantine/core";
import { useForceUpdate, useInterval } from "@mantine/hooks";
import { useQuery } from "@tanstack/react-query";
import { Link } from "react-router";
import { api, ofRun, reply } from "../api/client";
import { Request } from "../chat/ApprovalCard";
import { Warnings } from "../chat/TurnView";
import { type Phrase, t } from "../language";
import { relative } from "../language/formats";
import { Caution, Failure } from "../parts/Loaded";
import { chatPath } from "../shell/ChatList";
import { type Autopilot, isAtWork } from "./queries";
import { momentIn } from "./words";

/** A page that says "in 5 minutes" is drawn again as they pass, though nothing that it fetches has changed. */
export function usePassingTime() {
  useInterval(useForceUpdate(), 20_000, { autoInvoke: true });
}

function stateOf(autopilot: Autopilot): { label: Phrase; color?: string } {
  if (autopilot.proposals.length) return { label: "Needs you", color: "orange" };
  if (isAtWork(autopilot.last_firing)) return { label: "Working" };
  if (autopilot.is_paused) return { label: "Paused", color: autopilot.pause_reason ? "red" : "gray" };
  if (autopilot.failures) return { label: "Failing", color: "red" };
  if (autopilot.problem) return { label: "Not delivered", color: "orange" };
  if (autopilot.last_firing?.news?.troubles.length) return { label: "Check its data", color: "orange" };
  return { label: "Active" };
}

export function State({ autopilot }: { autopilot: Autopilot }) {
  const { label, color } = stateOf(autopilot);
  return (
    <Badge color={color} flex="none" leftSection={label === "Working" && <Loader size={10} color="currentColor" />}>
      {t(label)}
    </Badge>
  );
}

/** Why it is not doing what it should. */
export function Obstacles({ autopilot }: { autopilot: Autopilot }) {
  const { trigger, is_paused, pause_reason, failures, backs_off_until, problem } = autopilot;
  return (
    <>
      {is_paused && <Failure cause={pause_reason} />}
      {/* After one failure, most schedules are not held up at all. */}
      {backs_off_until && (failures > 1 || trigger.kind === "file_change") && (
        <Caution>
          {t("It has failed {count} time(s) in a row, and will not start by itself before {time}.", {
            count: failures,
            time: momentIn(backs_off_until),
          })}
        </Caution>
      )}
      {problem && <Caution>{t("Its news has not arrived: {cause}", { cause: problem })}</Caution>}
    </>
  );
}

export function Proposals({ autopilot }: { autopilot: Autopilot }) {
  return autopilot.proposals.map((proposal) => (
    <Request key={proposal.id} approval={proposal}>
      {!autopilot.guest && <ItsRun runId={proposal.run_id} />}
      {proposal.expires_at && (
        <Text size="sm" c="dimmed" title={momentIn(proposal.expires_at)}>
          {t("Unless you answer, it expires {when} and is not done.", { when: relative(proposal.expires_at) })}
        </Text>
      )}
    </Request>
  ));
}

/** What a chat would show above the same request. */
function ItsRun({ runId }: { runId: string }) {
  const turn = useQuery({
    queryKey: ["run", runId, "waiting_approval"],
    queryFn: () => reply(api.GET("/api/runs/{run_id}", ofRun(runId))),
  }).data;
  return (
    turn && (
      <>
        <Warnings turn={turn} />
        <Anchor component={Link} to={chatPath(turn.chat_id)} size="sm">
          {t("See what led to it")}
        </Anchor>
      </>
    )
  );
}
