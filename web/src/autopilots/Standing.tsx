import { Badge, Loader, Text } from "@mantine/core";
import { Request } from "../chat/ApprovalCard";
import { type Phrase, t } from "../language";
import { relative } from "../language/formats";
import { Caution, Failure } from "../parts/Loaded";
import { type Autopilot, isAtWork } from "./queries";
import { momentIn } from "./words";

function stateOf(autopilot: Autopilot): { label: Phrase; color?: string } {
  if (autopilot.proposals.length) return { label: "Needs you", color: "orange" };
  if (isAtWork(autopilot.last_firing)) return { label: "Working" };
  if (autopilot.is_paused) return { label: "Paused", color: autopilot.pause_reason ? "red" : "gray" };
  if (autopilot.failures || autopilot.problem) return { label: "Failing", color: "red" };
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
  const { is_paused, pause_reason, failures, backs_off_until, problem } = autopilot;
  return (
    <>
      {is_paused && <Failure cause={pause_reason} />}
      {backs_off_until && (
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
      {proposal.expires_at && (
        <Text size="sm" c="dimmed" title={momentIn(proposal.expires_at)}>
          {t("Unless you answer, it expires {when} and is not done.", { when: relative(proposal.expires_at) })}
        </Text>
      )}
    </Request>
  ));
}
