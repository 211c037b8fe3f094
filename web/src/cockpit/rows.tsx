import { Anchor, Group, Text } from "@mantine/core";
import { CircleAlert, CircleCheck } from "lucide-react";
import type { ReactNode } from "react";
import { Link } from "react-router";
import type { Schemas } from "../api/client";
import { t } from "../language";
import { dollars, duration, moment, relative } from "../language/formats";
import { Actions } from "./Actions";
import { Exact, Facts, Mark, ToTimeline, When } from "./parts";
import { clock, type Look, nameOf, STATUSES, timelineOf, translated } from "./words";

type Props<Name extends keyof Schemas> = { item: Schemas[Name]; whose: ReactNode };

function Heading({ title, to, look }: { title: string; to?: string; look?: Look | false }) {
  const common = { size: "sm", fw: 600, truncate: true, title } as const;
  return (
    <Group gap="xs" wrap="nowrap">
      {to ? (
        <Anchor component={Link} to={to} c="inherit" {...common}>
          {title}
        </Anchor>
      ) : (
        <Text {...common}>{title}</Text>
      )}
      {look && <Mark look={look} />}
    </Group>
  );
}

/** Our usual agent has the name of its side, which is said already. */
function ByAgent({ name }: { name: string }) {
  return name && name !== nameOf("tallyclaw") && <span>{name}</span>;
}

function Cause({ children }: { children: string }) {
  return (
    children && (
      <Text size="sm" className="words">
        {children}
      </Text>
    )
  );
}

export function ApprovalRow({
  item: { request, agent, session, created_at, expires_at, actions },
  whose,
}: Props<"Approval">) {
  return (
    <>
      <div className="body">
        <Exact>{request}</Exact>
        <Facts>
          {whose}
          <ByAgent name={agent} />
          {created_at && <When at={created_at} />}
          {expires_at && <span>{t("Expires {when}", { when: relative(expires_at) })}</span>}
          {session && <ToTimeline session={session} />}
        </Facts>
      </div>
      <Actions actions={actions} subject={request} />
    </>
  );
}

export function SessionRow({ item, whose }: Props<"SessionNow">) {
  const { id, title, agent, channel, status, updated_at, preview, actions } = item;
  return (
    <>
      <div className="body">
        <Heading title={title} to={timelineOf({ session: id })} look={status !== "idle" && STATUSES[status]} />
        {preview.length > 0 && (
          <dl className="preview">
            {preview.slice(-3).map(({ role, text }, place) => (
              <div key={place}>
                <dt>{translated(role)}</dt>
                <dd title={text}>{text}</dd>
              </div>
            ))}
          </dl>
        )}
        <Facts>
          {whose}
          <ByAgent name={agent} />
          {channel && <span>{channel}</span>}
          {updated_at && <When at={updated_at} />}
        </Facts>
      </div>
      <Actions actions={actions} subject={title} />
    </>
  );
}

export function TaskRow({ item, whose }: Props<"TaskNow">) {
  const { title, status, agent, session, started_at, ended_at, summary, actions } = item;
  return (
    <>
      <div className="body">
        <Heading title={title} to={session && timelineOf({ session })} look={STATUSES[status]} />
        <Cause>{summary}</Cause>
        <Facts>
          {whose}
          <ByAgent name={agent} />
          {started_at && <When at={started_at} />}
          {started_at && ended_at && <span>{t("Took {time}", { time: duration(ended_at - started_at) })}</span>}
        </Facts>
      </div>
      <Actions actions={actions} subject={title} />
    </>
  );
}

export function ScheduleRow({
  item: { name, when, is_enabled, problem, next_at, runs, actions },
  whose,
}: Props<"ScheduleNow">) {
  const [last] = runs;
  return (
    <>
      <div className="body">
        <Heading title={name} look={!is_enabled && { label: "Paused", color: "gray" }} />
        <Cause>{problem}</Cause>
        <Facts>
          {whose}
          <span>{when}</span>
          {is_enabled && next_at && (
            <span title={moment(next_at)}>{t("Next {when}", { when: relative(next_at) })}</span>
          )}
          {!last && <span>{t("It has not run yet")}</span>}
        </Facts>
        {last && (
          <details>
            <summary>
              {t("Last run: {status}, {when}", { status: t(STATUSES[last.status].label), when: relative(last.at) })}
              <span className="pips" aria-hidden>
                {runs.toReversed().map((run, place) => (
                  <i key={place} data-status={run.status} />
                ))}
              </span>
            </summary>
            {runs.map(({ at, status, summary }, place) => (
              <Text key={place} component="div" size="xs" mt={4} className="words">
                {clock(at)} <Mark look={STATUSES[status]} /> {summary}
              </Text>
            ))}
          </details>
        )}
      </div>
      <Actions actions={actions} subject={name} />
    </>
  );
}

export function CheckRow({ item: { name, is_well, severity, detail, actions }, whose }: Props<"HealthCheck">) {
  const Icon = is_well ? CircleCheck : CircleAlert;
  return (
    <>
      <Icon
        size={18}
        className="sign"
        data-severity={is_well ? "none" : severity}
        role="img"
        aria-label={t(is_well ? "Well" : "Not working")}
      />
      <div className="body">
        <Heading title={name} />
        <Facts>
          {whose}
          {detail && <span>{detail}</span>}
        </Facts>
        {!is_well && <Actions actions={actions} subject={name} />}
      </div>
    </>
  );
}

export function AgentRow({ item: { id, name, model, status }, whose }: Props<"AgentNow">) {
  return (
    <div className="body">
      <Heading title={name} to={id && timelineOf({ agent: id })} look={status !== "idle" && STATUSES[status]} />
      <Facts>
        {whose}
        {model && <span>{model}</span>}
      </Facts>
    </div>
  );
}

export function NodeRow({ item: { name, platform, is_connected, seen_at }, whose }: Props<"Node">) {
  return (
    <div className="body">
      <Heading title={name} look={is_connected ? { label: "Connected" } : { label: "Gone", color: "orange" }} />
      <Facts>
        {whose}
        {platform && <span>{platform}</span>}
        {!is_connected && seen_at && <span>{t("Last seen {when}", { when: relative(seen_at) })}</span>}
      </Facts>
    </div>
  );
}

export function CostRow({ item: { today, last_30_days, tokens, is_partial }, whose }: Props<"Cost">) {
  return (
    <div className="body">
      <Text size="sm">
        <b>{t("{amount} today", { amount: dollars(today) })}</b> ·{" "}
        {t("{amount} in 30 days", { amount: dollars(last_30_days) })}
      </Text>
      <Facts>
        {whose}
        <span>{t("{count} token(s)", { count: tokens })}</span>
        {is_partial && <span>{t("At least: a model's price is unknown")}</span>}
      </Facts>
    </div>
  );
}

export function LogTail({ side, lines }: { side: Schemas["Side"]; lines: Schemas["TailLine"][] }) {
  if (!lines.length) {
    return (
      <Text size="sm" c="dimmed">
        {side.log.length ? t("Nothing matches.") : t("None")}
      </Text>
    );
  }
  return (
    <section
      className="code tail"
      tabIndex={0}
      aria-label={t("The last lines of {name}", { name: nameOf(side.origin) })}
    >
      <div>
        {lines.map(({ at, level, text }, place) => (
          <div key={place} data-level={level.toLowerCase()}>
            <span className="count">{[at && clock(at), level].filter(Boolean).join(" ")}</span> {text}
          </div>
        ))}
        {side.is_stale && <div className="stale">{t("Stale")}</div>}
      </div>
    </section>
  );
}
