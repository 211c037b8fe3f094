import { Anchor, Badge, Button, Group, Paper, Stack, Text, UnstyledButton } from "@mantine/core";
import { useDisclosure } from "@mantine/hooks";
import { useQuery } from "@tanstack/react-query";
import { ChevronDown, ChevronRight, Clock } from "lucide-react";
import { useState } from "react";
import { Link } from "react-router";
import { api, ofRun, reply } from "../api/client";
import { useAction } from "../api/queries";
import { language, type Phrase, t } from "../language";
import { dollars, duration } from "../language/formats";
import { Empty, Loaded } from "../parts/Loaded";
import { chatPath } from "../shell/ChatList";
import { useAccess } from "../shell/SignIn";
import { type Autopilot, type Firing, isOpen, MOST_FIRINGS, useFirings } from "./queries";
import { momentIn, outcomeOf, STATUSES } from "./words";

const AT_A_TIME = 20;
const REASONS: Record<Firing["reason"], Phrase> = {
  schedule: "On schedule",
  file_change: "A file changed",
  stale: "Data is stale",
  by_hand: "By hand",
};

export function History({ autopilot }: { autopilot: Autopilot }) {
  const [limit, setLimit] = useState(AT_A_TIME);
  return (
    <Loaded query={useFirings(autopilot, { limit })} height={160}>
      {({ firings, has_more }) =>
        firings.length ? (
          <Stack>
            <Paper component="ol" withBorder className="firings" aria-label={t("History")}>
              {firings.map((firing) => (
                <Entry key={firing.id} firing={firing} isTheOwners={!autopilot.guest} />
              ))}
            </Paper>
            {has_more && limit < MOST_FIRINGS && (
              <Button variant="subtle" onClick={() => setLimit(Math.min(limit + 2 * AT_A_TIME, MOST_FIRINGS))}>
                {t("Show older ones")}
              </Button>
            )}
          </Stack>
        ) : (
          <Empty icon={Clock}>{t("It has not run yet.")}</Empty>
        )
      }
    </Loaded>
  );
}

function Entry({ firing, isTheOwners }: { firing: Firing; isTheOwners: boolean }) {
  const [isUnfolded, { toggle }] = useDisclosure();
  const { started_at, ended_at, slots, last_slot, cost, news } = firing;
  const Chevron = isUnfolded ? ChevronDown : ChevronRight;
  const isHeldBack = firing.status === "completed" && news?.is_told === false;
  const { label, color } = isHeldBack
    ? ({ label: "Nothing to tell", color: "gray" } as const)
    : STATUSES[firing.status];
  const facts = [
    slots > 1 && last_slot
      ? t("{count} times, until {time}", { count: slots, time: momentIn(last_slot) })
      : t(REASONS[firing.reason]),
    started_at && ended_at && duration(ended_at - started_at),
    cost && dollars(cost),
  ];
  return (
    <li>
      <UnstyledButton w="100%" px="sm" py="xs" onClick={toggle} aria-expanded={isUnfolded}>
        <Group gap="xs" wrap="nowrap" align="start">
          <Chevron size={14} style={{ flex: "none", marginTop: 3 }} />
          <Stack gap={2} flex={1} miw={0}>
            <Group gap="xs" style={{ rowGap: 2 }}>
              <Text size="sm" fw={600}>
                {momentIn(firing.scheduled_for)}
              </Text>
              <Badge color={color}>{t(label)}</Badge>
              {firing.receipts.some(({ failure }) => failure) && <Badge color="red">{t("Not delivered")}</Badge>}
              <Text size="xs" c="dimmed" ml={{ xs: "auto" }}>
                {facts.filter(Boolean).join(" · ")}
              </Text>
            </Group>
            {(news || firing.cause) && (
              <Text size="sm" c="dimmed" className="words" lineClamp={isUnfolded ? undefined : 2}>
                {outcomeOf(firing)}
              </Text>
            )}
          </Stack>
        </Group>
      </UnstyledButton>
      {isUnfolded && (
        <Stack gap="xs" px="sm" pb="sm" ml={{ xs: 24 }}>
          <Log firing={firing} />
          {isTheOwners && <ToItsRun firing={firing} />}
        </Stack>
      )}
    </li>
  );
}

function Log({ firing }: { firing: Firing }) {
  const path = { autopilot_id: firing.autopilot_id, firing_id: firing.id };
  const found = useQuery({
    queryKey: ["autopilots", "log", firing.id],
    queryFn: () => reply(api.GET("/api/autopilots/{autopilot_id}/firings/{firing_id}/log", { params: { path } })),
    // A chat app may take its news well after it has ended.
    refetchInterval: isOpen(firing) ? 1000 : 5000,
  });
  return (
    <Loaded query={found} height={48}>
      {({ lines }) => (
        <section className="code firing-log" tabIndex={0} aria-label={t("Log")}>
          {lines.map(({ at, level, text }, place) => (
            <p key={place}>
              <time>{new Date(at * 1000).toLocaleTimeString(language, { hourCycle: "h23" })}</time>
              <span data-level={level}>{text}</span>
            </p>
          ))}
        </section>
      )}
    </Loaded>
  );
}

function ToItsRun({ firing }: { firing: Firing }) {
  const { read_only } = useAccess();
  const stop = useAction((runId: string) => api.POST("/api/runs/{run_id}/stop", ofRun(runId)), "autopilots");
  const { run_id, chat_id } = firing;
  if (!run_id || !chat_id) return null;
  return (
    <Group gap="sm">
      {isOpen(firing) && !read_only && (
        <Button variant="default" size="compact-sm" loading={stop.isPending} onClick={() => stop.mutate(run_id)}>
          {t("Stop")}
        </Button>
      )}
      <Anchor component={Link} to={chatPath(chat_id)} size="sm">
        {t("Open its chat")}
      </Anchor>
    </Group>
  );
}
