import { Anchor, Badge, Button, Group, Paper, Stack, Text } from "@mantine/core";
import { useDocumentVisibility } from "@mantine/hooks";
import { useQuery } from "@tanstack/react-query";
import { Inbox } from "lucide-react";
import { useEffect, useState } from "react";
import { Link } from "react-router";
import { api, ofRun, reply } from "../api/client";
import { useAction } from "../api/queries";
import { Answer } from "../chat/Answer";
import { Charts } from "../chat/Charts";
import { EvidenceDrawer } from "../chat/EvidenceDrawer";
import { Files } from "../chat/Files";
import { Results } from "../chat/Results";
import { Warnings } from "../chat/TurnView";
import { t } from "../language";
import { relative } from "../language/formats";
import { Caution, Empty, Loaded } from "../parts/Loaded";
import { ReportLinks } from "../reports/ReportsPanel";
import { chatPath } from "../shell/ChatList";
import { useAccess } from "../shell/SignIn";
import { News } from "./News";
import { type Autopilot, type Firing, MOST_FIRINGS, ofAutopilot, useFirings } from "./queries";
import { momentIn } from "./words";

const AT_A_TIME = 5;

/** What it has told, without the runs that its condition held back. */
export function NewsFeed({ autopilot }: { autopilot: Autopilot }) {
  const [limit, setLimit] = useState(Math.min(Math.max(AT_A_TIME, autopilot.unread), 50));
  const found = useFirings(autopilot, { limit, told: true });
  useMarkingRead(autopilot.id, found.data?.firings.find((each) => each.is_unread)?.id);
  return (
    <Loaded query={found} height={160}>
      {({ firings, has_more }) => (
        <Stack>
          {firings.map((firing, place) => (
            <Story key={firing.id} firing={firing} isLatest={!place} isTheOwners={!autopilot.guest} />
          ))}
          {!firings.length && (
            <Empty icon={Inbox}>
              {autopilot.last_firing ? t("It has had nothing to tell so far.") : t("It has not run yet.")}
            </Empty>
          )}
          {has_more && limit < MOST_FIRINGS && (
            <Button variant="subtle" onClick={() => setLimit(Math.min(limit + 2 * AT_A_TIME, MOST_FIRINGS))}>
              {t("Show older ones")}
            </Button>
          )}
        </Stack>
      )}
    </Loaded>
  );
}

/** News counts as read once it is drawn in a tab that is on view. */
function useMarkingRead(id: string, latestUnread?: string) {
  const { read_only } = useAccess();
  const isSeen = useDocumentVisibility() === "visible" && !read_only;
  const { mutate } = useAction(() => api.POST("/api/autopilots/{autopilot_id}/read", ofAutopilot(id)), "autopilots");
  useEffect(() => {
    if (isSeen && latestUnread) mutate();
  }, [isSeen, latestUnread, mutate]);
}

function Story({ firing, isLatest, isTheOwners }: { firing: Firing; isLatest: boolean; isTheOwners: boolean }) {
  const { news, run_id, chat_id, receipts } = firing;
  // It keeps its mark for as long as it is on view.
  const [isNew, setNew] = useState(false);
  if (firing.is_unread && !isNew) setNew(true);
  const [showsAnswer, showAnswer] = useState(isLatest || (firing.is_unread && !news?.moves.length));
  const at = firing.ended_at ?? firing.scheduled_for;
  if (!news) return null;
  return (
    <Paper component="article" withBorder p="md">
      <Stack gap="sm">
        <Group gap="xs" mih={20}>
          <Text size="xs" c="dimmed">
            {momentIn(at)} · {relative(at)}
          </Text>
          {isNew && <Badge variant="filled">{t("New")}</Badge>}
        </Group>
        <News news={news} />
        {receipts.map(
          ({ kind, where, failure }) =>
            failure && (
              <Caution key={kind + where}>{t("Not delivered to {where}: {cause}", { where, cause: failure })}</Caution>
            ),
        )}
        {isTheOwners && run_id && chat_id && firing.status === "completed" && (
          <details open={showsAnswer} onToggle={(event) => showAnswer(event.currentTarget.open)}>
            <summary>{t("The whole answer")}</summary>
            {showsAnswer && <WholeAnswer runId={run_id} chatId={chat_id} />}
          </details>
        )}
      </Stack>
    </Paper>
  );
}

function WholeAnswer({ runId, chatId }: { runId: string; chatId: string }) {
  const found = useQuery({
    queryKey: ["run", runId, "completed"],
    queryFn: () => reply(api.GET("/api/runs/{run_id}", ofRun(runId))),
    staleTime: 60_000,
  });
  return (
    <EvidenceDrawer chatId={chatId}>
      <Stack gap="sm" mt="xs">
        <Loaded query={found} height={28}>
          {(turn) => (
            <>
              <Answer turn={turn} />
              {[Warnings, Charts, Results, ReportLinks, Files].map((Card, place) => (
                <Card key={place} turn={turn} />
              ))}
            </>
          )}
        </Loaded>
        <Anchor component={Link} to={chatPath(chatId)} size="sm">
          {t("Ask about it")}
        </Anchor>
      </Stack>
    </EvidenceDrawer>
  );
}
