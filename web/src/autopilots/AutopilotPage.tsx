import { Anchor, Group, Tabs, Text } from "@mantine/core";
import { Link, useNavigate, useParams } from "react-router";
import { Refusal } from "../api/client";
import { useProjects } from "../api/queries";
import { t } from "../language";
import { dollars, relative } from "../language/formats";
import { Caution, Failure, Loaded } from "../parts/Loaded";
import { Page } from "../parts/Page";
import { Terms } from "../parts/Terms";
import { useAccess } from "../shell/SignIn";
import { Controls } from "./Controls";
import { History } from "./History";
import { NewsFeed } from "./NewsFeed";
import { type Autopilot, autopilotPath, isOpen, useAutopilot, useChatApps, useOriginal, usePaired } from "./queries";
import { Obstacles, Proposals, State, usePassingTime } from "./Standing";
import { amount, conditionInWords, FORMATS, momentIn, outcomeOf, triggerInWords } from "./words";

export default function AutopilotPage() {
  usePassingTime();
  const { id = "" } = useParams();
  const { read_only } = useAccess();
  const found = useAutopilot(id);
  const isGone = found.error instanceof Refusal && found.error.status === 404;
  const autopilot = isGone ? undefined : found.data;
  return (
    <Page
      title={autopilot?.name ?? t("Autopilots")}
      actions={autopilot && !read_only && <Controls autopilot={autopilot} />}
    >
      <Failure cause={autopilot ? found.error : null} />
      {isGone ? (
        <Caution>{t("There is no such autopilot. It may have been deleted.")}</Caution>
      ) : (
        <Loaded query={found} height={240}>
          {(loaded) => <Contents key={id} autopilot={loaded} />}
        </Loaded>
      )}
      <Anchor component={Link} to="/autopilots" size="sm">
        {t("All autopilots")}
      </Anchor>
    </Page>
  );
}

function Contents({ autopilot }: { autopilot: Autopilot }) {
  const navigate = useNavigate();
  const tab = useParams().tab === "history" ? "history" : "news";
  return (
    <>
      <Group gap="xs">
        <State autopilot={autopilot} />
        <Text size="sm" className="words">
          {triggerInWords(autopilot)}
        </Text>
      </Group>
      <Obstacles autopilot={autopilot} />
      <Proposals autopilot={autopilot} />
      <About autopilot={autopilot} />
      <Tabs
        value={tab}
        onChange={(to) => navigate(`${autopilotPath(autopilot.id)}/${to}`, { replace: true })}
        keepMounted={false}
      >
        <Tabs.List mb="md">
          <Tabs.Tab value="news">{t("News")}</Tabs.Tab>
          <Tabs.Tab value="history">{t("History")}</Tabs.Tab>
        </Tabs.List>
        <Tabs.Panel value="news">
          <NewsFeed autopilot={autopilot} />
        </Tabs.Panel>
        <Tabs.Panel value="history">
          <History autopilot={autopilot} />
        </Tabs.Panel>
      </Tabs>
    </>
  );
}

function About({ autopilot }: { autopilot: Autopilot }) {
  const {
    work,
    trigger,
    datasets,
    deliveries,
    guest,
    next_at,
    last_firing: last,
    budget,
    stale_after_hours,
  } = autopilot;
  const original = useOriginal(work.kind === "replay" && !guest ? work.of : "");
  const project = useProjects().data?.projects.find(({ id }) => id === autopilot.project_id);
  const apps = useChatApps();
  const paired = usePaired();
  const places = deliveries.map((each) => {
    if (each.kind === "console") return t("This console");
    if (each.kind === "folder") return `${each.path} (${FORMATS[each.format]})`;
    const app = apps.find(({ name }) => name === each.channel)?.title ?? each.channel;
    const room = paired.find(({ channel, address }) => channel === each.channel && address === each.room)?.name;
    return each.room ? `${app} (${room || each.room})` : app;
  });
  const read = datasets.length ? datasets : (original.data?.datasets ?? []);
  const figures = original.data?.figures ?? [];
  const zone = trigger.kind === "schedule" ? trigger.zone : undefined;
  return (
    <Terms
      terms={[
        [t("Next"), next_at && `${momentIn(next_at, zone)} · ${relative(next_at)}`],
        [
          t("Last run"),
          last && !isOpen(last) && `${relative(last.ended_at ?? last.scheduled_for)} · ${outcomeOf(last)}`,
        ],
        [
          t("Replays"),
          work.kind === "replay" && !original.isLoading && (original.data?.title ?? t("Its own copy of the original")),
        ],
        [t("Asks"), work.kind === "ask" && work.prompt],
        [t("Who answers"), work.kind === "ask" && (work.team ?? work.agent)],
        [
          t("Skill"),
          work.kind === "skill" &&
            [work.name, ...Object.entries(work.arguments).map((each) => each.join(": "))].join(" · "),
        ],
        [
          t("Reads"),
          read.map(({ title }) => title).join(", ") ||
            (work.kind !== "replay" && !autopilot.project_id && t("Every dataset")),
        ],
        [t("Project"), project?.name ?? null],
        [t("Tells"), conditionInWords(autopilot.condition, figures.length === 1 ? figures[0]?.label : "")],
        [t("Goes to"), places.join("\n")],
        [
          t("Budget"),
          work.kind !== "replay" && budget !== null && t("{amount} for one run", { amount: dollars(budget) }),
        ],
        [
          t("Stale"),
          stale_after_hours &&
            t("After {hours} hour(s) with no change", { hours: amount(stale_after_hours), count: stale_after_hours }),
        ],
        [t("Guest"), guest],
      ]}
    />
  );
}
