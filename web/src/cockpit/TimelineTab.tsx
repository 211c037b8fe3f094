import { Button, Group } from "@mantine/core";
import { History } from "lucide-react";
import { Link } from "react-router";
import { api, reply, type Schemas } from "../api/client";
import { type Phrase, t } from "../language";
import { Feed, type Filters, PAGE_SIZE } from "./Feed";
import { Json, Mark } from "./parts";
import { nameOf, type Origin, SEVERITIES, type Severity, timelineOf } from "./words";

type Happening = Schemas["Happening"];

const KINDS: Record<Happening["kind"], Phrase> = {
  run: "A run",
  tool: "A tool call",
  message: "Message",
  approval: "Approval",
  schedule: "A schedule",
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

export function TimelineTab() {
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
        { name: "session", label: t("Session") },
      ]}
      empty={[History, t("Runs, tool calls, approvals and schedules show here as they happen.")]}
      fetchPage={fetchPage}
      summary={({ kind, severity, title, origin, agent }) => (
        <>
          <span className="kind">{t(KINDS[kind])}</span>
          <span className="what">{title}</span>
          {severity !== "info" && <Mark look={SEVERITIES[severity]} />}
          <span className="aside">{[agent, nameOf(origin)].filter(Boolean).join(" · ")}</span>
        </>
      )}
      detail={({ detail, agent, session }) => (
        <>
          {detail != null && <Json label={t("Details")} value={detail} />}
          <Group gap={6}>
            {session && (
              <Button component={Link} to={timelineOf({ session })} size="compact-sm" variant="default">
                {t("Only this session")}
              </Button>
            )}
            {agent && (
              <Button component={Link} to={timelineOf({ agent })} size="compact-sm" variant="default">
                {t("Only this agent")}
              </Button>
            )}
          </Group>
        </>
      )}
    />
  );
}
