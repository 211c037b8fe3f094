import { Group } from "@mantine/core";
import { History } from "lucide-react";
import { api, reply, type Schemas } from "../api/client";
import { type Phrase, t } from "../language";
import { chatPath } from "../shell/ChatList";
import { PageLink } from "./Actions";
import { Feed, type Filters, PAGE_SIZE } from "./Feed";
import { Json, Mark } from "./parts";
import type { TabProps } from "./queries";
import { nameOf, type Origin, SEVERITIES, type Severity, timelineOf } from "./words";

type Happening = Schemas["Happening"];

const KINDS: Record<Happening["kind"], Phrase> = {
  run: "Run",
  tool: "Tool call",
  message: "Message",
  approval: "Approval",
  schedule: "Schedule",
  task: "Task",
  blocker: "Blocker",
  link: "Connection",
  admin: "Admin",
  other: "Other",
};
const ORIGINS: Origin[] = ["tallyclaw", "gateway", "simulated"];

async function fetchPage({ q, origin, kind, severity, agent, session }: Filters, before?: number) {
  const only = <T extends string>(value?: string) => (value ? [value as T] : undefined);
  const query = {
    q,
    origin: only<Origin>(origin),
    kind: only<Happening["kind"]>(kind),
    severity: only<Severity>(severity),
    agent: only(agent),
    session: only(session),
    before,
    limit: PAGE_SIZE,
  };
  const page = await reply(api.GET("/api/cockpit/timeline", { params: { query } }));
  return { entries: page.happenings, hasOlder: page.has_more };
}

export function TimelineTab({ picture: { ours, gateway } }: TabProps) {
  const titles = new Map([...ours.sessions, ...(gateway?.sessions ?? [])].map(({ id, title }) => [id, title]));
  return (
    <Feed
      name={t("Timeline")}
      searchLabel={t("Search the timeline")}
      filters={[
        {
          name: "origin",
          label: t("Whose"),
          any: t("From anywhere"),
          choices: ORIGINS.map((each) => [each, nameOf(each)]),
        },
        {
          name: "kind",
          label: t("Kind"),
          any: t("Any kind"),
          choices: Object.entries(KINDS).map(([kind, label]) => [kind, t(label)]),
        },
        {
          name: "severity",
          label: t("Severity"),
          any: t("Any severity"),
          choices: Object.entries(SEVERITIES).map(([severity, { label }]) => [severity, t(label)]),
        },
        { name: "agent", label: t("Agent") },
        { name: "session", label: t("Chat"), named: (id) => titles.get(id) },
      ]}
      empty={[History, t("Runs, tool calls, approvals and schedules show here as they happen.")]}
      fetchPage={fetchPage}
      summary={({ kind, severity, title, origin, agent, session }) => (
        <>
          <span className="sort">{t(KINDS[kind])}</span>
          <span className="what">{origin === "simulated" ? title.replace(/^Simulated: /, "") : title}</span>
          {severity !== "info" && <Mark look={SEVERITIES[severity]} />}
          <span className="aside">{titles.get(session) ?? agent}</span>
          <span className="origin">{nameOf(origin)}</span>
        </>
      )}
      detail={({ detail, origin, agent, session }) => (
        <>
          {detail != null && <Json label={t("Details")} value={detail} />}
          <Group gap={6}>
            {origin === "tallyclaw" && session && <PageLink label="Open the chat" to={chatPath(session)} />}
            {session && <PageLink label="Only this chat" to={timelineOf({ session })} />}
            {agent && <PageLink label="Only this agent" to={timelineOf({ agent })} />}
          </Group>
        </>
      )}
    />
  );
}
