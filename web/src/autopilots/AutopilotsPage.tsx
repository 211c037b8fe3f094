import { Anchor, Badge, Button, Group, Paper, Stack, Text, TextInput } from "@mantine/core";
import { CalendarClock, FileClock, Plus, Search } from "lucide-react";
import { useState } from "react";
import { Link } from "react-router";
import { t } from "../language";
import { relative } from "../language/formats";
import { Empty, Failure, Loaded } from "../parts/Loaded";
import { Page } from "../parts/Page";
import { useAccess } from "../shell/SignIn";
import { QuickControls } from "./Controls";
import { type Autopilot, autopilotPath, useAutopilots } from "./queries";
import { Obstacles, Proposals, State, usePassingTime } from "./Standing";
import { momentIn, triggerInWords } from "./words";

const FEW = 8;

export default function AutopilotsPage() {
  usePassingTime();
  const found = useAutopilots();
  const adding = !useAccess().read_only && (
    <Button component={Link} to="/autopilots/new" leftSection={<Plus size={16} />}>
      {t("New autopilot")}
    </Button>
  );
  return (
    <Page title={t("Autopilots")} actions={adding}>
      {/* What was fetched before stays on view, and must not pass for live. */}
      <Failure cause={found.data ? found.error : null} />
      <Loaded query={found} height={240}>
        {({ autopilots }) =>
          autopilots.length ? (
            <List autopilots={autopilots} />
          ) : (
            <Empty icon={CalendarClock}>
              {t("An autopilot works on a schedule or when a file changes, and tells you what moved.")}
              <br />
              {t("Press Schedule under any answer, or say in a chat: “Send me this every Monday at 9.”")}
            </Empty>
          )
        }
      </Loaded>
    </Page>
  );
}

/** They keep their order, so that news moves no button under the pointer. */
function List({ autopilots }: { autopilots: Autopilot[] }) {
  const [search, setSearch] = useState("");
  const shown = autopilots.filter(({ name }) => name.toLowerCase().includes(search.trim().toLowerCase()));
  return (
    <Stack gap="sm">
      {(autopilots.length > FEW || search) && (
        <TextInput
          type="search"
          aria-label={t("Find an autopilot")}
          placeholder={t("Find an autopilot")}
          leftSection={<Search size={14} />}
          value={search}
          onChange={(event) => setSearch(event.target.value)}
        />
      )}
      {shown.map((autopilot) => (
        <Card key={autopilot.id} autopilot={autopilot} />
      ))}
      {!shown.length && <Empty icon={Search}>{t("Nothing has those words.")}</Empty>}
    </Stack>
  );
}

function Card({ autopilot }: { autopilot: Autopilot }) {
  const { id, name, guest, trigger, next_at, unread, last_told } = autopilot;
  const Icon = trigger.kind === "schedule" ? CalendarClock : FileClock;
  return (
    <Paper component="article" aria-label={name} withBorder px="md" py="sm">
      <Stack gap={6}>
        <Group gap={2} wrap="nowrap" align="start">
          <Group gap="xs" flex={1} miw={0} mih={28} style={{ rowGap: 2 }}>
            <Anchor component={Link} to={autopilotPath(id)} fw={600} c="inherit" className="words">
              {name}
            </Anchor>
            <State autopilot={autopilot} />
            {unread > 0 && <Badge variant="filled">{t("{count} new", { count: unread })}</Badge>}
            {guest && <Badge color="gray">{t("Made by {name}", { name: guest })}</Badge>}
          </Group>
          {!useAccess().read_only && <QuickControls autopilot={autopilot} />}
        </Group>
        <Group gap={6} c="dimmed" wrap="nowrap" align="start">
          <Icon size={14} style={{ flex: "none", marginTop: 3 }} />
          <Text size="sm" className="words" title={next_at ? momentIn(next_at) : undefined}>
            {triggerInWords(autopilot)}
            {next_at && ` · ${t("next {when}", { when: relative(next_at) })}`}
          </Text>
        </Group>
        {last_told && (
          <Anchor component={Link} to={autopilotPath(id)} size="sm" c="inherit" className="words" lineClamp={3}>
            {last_told.news?.headline}{" "}
            <Text span inherit c="dimmed">
              · {relative(last_told.ended_at ?? last_told.scheduled_for)}
            </Text>
          </Anchor>
        )}
        <Obstacles autopilot={autopilot} />
        <Proposals autopilot={autopilot} />
      </Stack>
    </Paper>
  );
}
