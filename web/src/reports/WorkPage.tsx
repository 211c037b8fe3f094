import { Button, Group, NativeSelect, Stack, Tabs, Text, TextInput } from "@mantine/core";
import { ArrowLeft } from "lucide-react";
import { type ComponentType, useState } from "react";
import { Link, useNavigate, useParams } from "react-router";
import { api, ofChat, reply, type Schemas } from "../api/client";
import { forget, useAction } from "../api/queries";
import { EvidenceDrawer } from "../chat/EvidenceDrawer";
import { type Phrase, t } from "../language";
import { Page } from "../parts/Page";
import { chatPath } from "../shell/ChatList";
import { useAccess } from "../shell/SignIn";
import { Board } from "./Board";
import { Findings } from "./Findings";
import { workPath } from "./queries";
import { ReportList } from "./ReportsPage";
import { Review } from "./Review";

const TABS: Record<string, { label: Phrase; view: ComponentType<{ chatId: string }> }> = {
  findings: { label: "Findings", view: Findings },
  review: { label: "Review", view: ({ chatId }) => <Review chatId={chatId} subject="chat" /> },
  reports: { label: "Reports", view: Reports },
  board: { label: "Board", view: Board },
};

export default function WorkPage() {
  const navigate = useNavigate();
  const { id = "", tab = "" } = useParams();
  const name = tab in TABS ? tab : "findings";
  const { label, view: View } = TABS[name] as (typeof TABS)[string];
  const back = (
    <Button variant="default" size="xs" component={Link} to={chatPath(id)} leftSection={<ArrowLeft size={14} />}>
      {t("To the chat")}
    </Button>
  );
  return (
    <EvidenceDrawer chatId={id}>
      <Page title={t(label)} actions={back} isWide={name === "board"}>
        <Tabs value={name} onChange={(chosen) => navigate(workPath(id, chosen as string))}>
          <Tabs.List mb="lg">
            {Object.entries(TABS).map(([value, each]) => (
              <Tabs.Tab key={value} value={value}>
                {t(each.label)}
              </Tabs.Tab>
            ))}
          </Tabs.List>
          <Tabs.Panel value={name}>
            <View chatId={id} />
          </Tabs.Panel>
        </Tabs>
      </Page>
    </EvidenceDrawer>
  );
}

function Reports({ chatId }: { chatId: string }) {
  const navigate = useNavigate();
  const [about, setAbout] = useState("");
  const [effort, setEffort] = useState("");
  const build = useAction(async () => {
    const { report_id } = await reply(
      api.POST("/api/sessions/{session_id}/reports", { ...ofChat(chatId), body: { about } }),
    );
    forget("reports");
    navigate(`/reports/${report_id}`);
  });
  const ask = useAction(async () => {
    const body = {
      text: `${about}\n\n${t("Make this a report, and have it reviewed.")}`,
      effort: (effort || null) as Schemas["Question"]["effort"],
    };
    await api.POST("/api/sessions/{session_id}/questions", { ...ofChat(chatId), body });
    navigate(chatPath(chatId));
  }, "chat");
  const efforts = { "": t("Automatic"), low: t("Low"), medium: t("Medium"), high: t("High") };
  return (
    <Stack gap="xl">
      {!useAccess().read_only && (
        <Stack gap="xs">
          <Group align="end">
            <TextInput
              label={t("What should it be about?")}
              flex="1 1 16rem"
              maxLength={1000}
              value={about}
              onChange={(event) => setAbout(event.target.value)}
            />
            <NativeSelect
              label={t("Reasoning")}
              value={effort}
              onChange={(event) => setEffort(event.target.value)}
              data={Object.entries(efforts).map(([value, label]) => ({ value, label }))}
            />
          </Group>
          <Group gap="xs">
            <Button disabled={!about.trim()} onClick={() => ask.mutate()}>
              {t("Ask the model to write it")}
            </Button>
            <Button variant="default" loading={build.isPending} onClick={() => build.mutate()}>
              {t("Write it with no model")}
            </Button>
            <Text size="xs" c="dimmed">
              {t("With no subject, that is an overview.")}
            </Text>
          </Group>
        </Stack>
      )}
      <ReportList chatId={chatId} />
    </Stack>
  );
}
