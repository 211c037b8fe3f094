import { Group, SegmentedControl, Stack, Text, TextInput, Title } from "@mantine/core";
import { Search } from "lucide-react";
import { type ReactNode, useEffect, useState } from "react";
import { useLocation } from "react-router";
import type { Schemas } from "../api/client";
import { type Phrase, t } from "../language";
import { Caution } from "../parts/Loaded";
import { Mark, Some } from "./parts";
import type { TabProps } from "./queries";
import { AgentRow, ApprovalRow, CheckRow, CostRow, LogTail, NodeRow, ScheduleRow, SessionRow, TaskRow } from "./rows";
import { clock, nameOf, type Status } from "./words";

type Side = Schemas["Side"];
type Section = Exclude<keyof Side, "origin" | "taken_at" | "is_stale" | "unavailable">;

const ACTIVE_FIRST: Status[] = ["waiting", "blocked", "running", "queued"];
const byActivity = ({ status }: { status: Status }) => ACTIVE_FIRST.indexOf(status) + 1 || ACTIVE_FIRST.length + 1;

export function NowTab({ picture: { ours, gateway, link } }: TabProps) {
  const [origin, setOrigin] = useState("");
  const [search, setSearch] = useState("");
  const wanted = useLocation().state?.section;
  useEffect(() => {
    document.querySelector(`[data-section=${wanted}]`)?.scrollIntoView({ block: "nearest" });
  }, [wanted]);
  const sides = gateway ? [ours, gateway].filter((side) => !origin || side.origin === origin) : [ours];
  const view = { sides, words: search.toLowerCase().split(/\s+/).filter(Boolean) };
  const gateways = { ...view, sides: sides.filter((side) => side === gateway) };
  return (
    <Stack gap="lg">
      <Group gap="xs">
        {gateway && (
          <SegmentedControl
            aria-label={t("Whose")}
            value={origin}
            onChange={setOrigin}
            data={[
              { value: "", label: t("Both") },
              ...[ours, gateway].map((side) => ({ value: side.origin, label: nameOf(side.origin) })),
            ]}
          />
        )}
        <TextInput
          type="search"
          flex="0 1 20rem"
          aria-label={t("Search this page")}
          placeholder={t("Search this page")}
          leftSection={<Search size={14} />}
          value={search}
          onChange={(event) => setSearch(event.target.value)}
        />
      </Group>
      {link.state !== "off" && !gateway?.taken_at && <Caution>{t("The gateway has not answered yet.")}</Caution>}
      {sides.map(
        ({ origin, is_stale, taken_at }) =>
          is_stale &&
          taken_at && (
            <Caution key={origin}>
              {t("What is marked as stale is how it was at {time}.", { time: clock(taken_at) })}
            </Caution>
          ),
      )}
      <div className="now">
        <Stack gap="lg">
          <List
            {...view}
            section="approvals"
            title="Approvals"
            first={3}
            of={(side) => side.approvals}
            row={ApprovalRow}
          />
          <List
            {...view}
            section="sessions"
            title="Chats"
            of={(side) => side.sessions}
            rank={byActivity}
            time={(session) => session.updated_at}
            row={SessionRow}
          />
          <List
            {...view}
            section="tasks"
            title="Tasks"
            first={5}
            of={(side) => side.tasks}
            rank={byActivity}
            time={(task) => task.started_at}
            row={TaskRow}
          />
          <List {...view} section="schedules" title="Schedules" of={(side) => side.schedules} row={ScheduleRow} />
          {sides.map((side) => (
            <Part
              key={side.origin}
              title={t("Log of {name}", { name: nameOf(side.origin) })}
              sides={[side]}
              section="log"
            >
              {!side.unavailable.log && (
                <LogTail side={side} lines={side.log.filter((line) => has(view.words, line))} />
              )}
            </Part>
          ))}
        </Stack>
        <Stack gap="lg">
          <List
            {...view}
            section="health"
            title="Health"
            of={(side) => side.health}
            rank={(check) => +check.is_well}
            row={CheckRow}
          />
          <List {...view} section="agents" title="Agents" of={(side) => side.agents} rank={byActivity} row={AgentRow} />
          {gateways.sides.length > 0 && (
            <List
              {...gateways}
              section="nodes"
              title="Nodes"
              of={(side) => side.nodes}
              rank={(node) => +node.is_connected}
              row={NodeRow}
            />
          )}
          <List
            {...view}
            words={[]}
            section="cost"
            title="Cost"
            isCounted={false}
            of={(side) => (side.cost ? [side.cost] : [])}
            row={CostRow}
          />
        </Stack>
      </div>
    </Stack>
  );
}

function textOf(value: unknown): string {
  if (typeof value === "string") return value.toLowerCase();
  return value && typeof value === "object" ? Object.values(value).map(textOf).join(" ") : "";
}

const has = (words: string[], item: object) => words.every((word) => textOf({ ...item, actions: null }).includes(word));

type ListProps<T> = {
  sides: Side[];
  words: string[];
  section: Section;
  title: Phrase;
  first?: number;
  isCounted?: boolean;
  of: (side: Side) => T[];
  rank?: (item: T) => number;
  /** Among those of one rank, the latest is first. */
  time?: (item: T) => number | null;
  row: (props: { item: T; whose: ReactNode }) => ReactNode;
};

function List<T extends object>(props: ListProps<T>) {
  const {
    sides,
    words,
    section,
    title,
    first = 8,
    isCounted = true,
    of,
    rank = () => 0,
    time = () => 0,
    row: Row,
  } = props;
  const found = sides
    .flatMap((side) => of(side).map((item, place) => ({ side, item, id: "id" in item ? item.id : place })))
    .filter(({ item }) => has(words, item))
    .sort((one, other) => rank(one.item) - rank(other.item) || (time(other.item) ?? 0) - (time(one.item) ?? 0));
  const known = sides.filter((side) => !side.unavailable[section]);
  const none =
    known.length < sides.length && known[0] ? t("None in {name}", { name: nameOf(known[0].origin) }) : t("None");
  return (
    <Part title={t(title)} count={isCounted ? found.length : 0} sides={sides} section={section}>
      {found.length > 0 ? (
        <ul className="rows">
          <Some of={found} first={first}>
            {({ side, item, id }) => (
              <li key={`${side.origin} ${id}`} data-stale={side.is_stale || undefined}>
                <Row
                  item={item}
                  whose={
                    <>
                      {side.is_stale && <span className="stale">{t("Stale")}</span>}
                      {sides.length > 1 && <span>{nameOf(side.origin)}</span>}
                    </>
                  }
                />
              </li>
            )}
          </Some>
        </ul>
      ) : (
        known.length > 0 && (
          <Text size="sm" c="dimmed">
            {words.length ? t("Nothing matches.") : none}
            {known.some((side) => side.is_stale) && ` · ${t("Stale")}`}
          </Text>
        )
      )}
    </Part>
  );
}

type PartProps = { title: string; count?: number; sides: Side[]; section: Section; children: ReactNode };

function Part({ title, count, sides, section, children }: PartProps) {
  return (
    <Stack component="section" aria-label={title} data-section={section} gap="xs">
      <Title order={2}>
        {title} {!!count && <span className="count">{count}</span>}
      </Title>
      {sides.map(
        ({ origin, unavailable }) =>
          unavailable[section] && (
            <Text key={origin} component="div" size="sm" className="unavailable words">
              <Mark look={{ label: "Unavailable", color: "orange" }} /> {nameOf(origin)}: {unavailable[section]}
            </Text>
          ),
      )}
      {children}
    </Stack>
  );
}
