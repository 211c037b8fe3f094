import { Badge, Tabs } from "@mantine/core";
import type { ComponentType } from "react";
import { useNavigate, useParams } from "react-router";
import { useSettings } from "../api/queries";
import { type Phrase, t } from "../language";
import { Failure, Loaded } from "../parts/Loaded";
import { Page } from "../parts/Page";
import { ActivityTab } from "./ActivityTab";
import { AppsTab } from "./AppsTab";
import { PeopleTab } from "./PeopleTab";
import { type TabProps, useChannelRuns, useChannels } from "./queries";

const TABS: Record<string, { label: Phrase; view: ComponentType<TabProps> }> = {
  apps: { label: "Apps", view: AppsTab },
  people: { label: "People", view: PeopleTab },
  activity: { label: "Activity", view: ActivityTab },
};

export default function ChannelsPage() {
  const navigate = useNavigate();
  const { tab = "" } = useParams();
  const channels = useChannels();
  const inForce = useSettings();
  const needsYou = useChannelRuns(3000).data?.some((run) => run.approvals.length);
  return (
    <Page title={t("Chat apps")}>
      {/* What was fetched before stays on view, and must not pass for live. */}
      <Failure cause={channels.data ? channels.error : null} />
      <Tabs value={tab in TABS ? tab : "apps"} onChange={(to) => navigate(`/channels/${to}`)} keepMounted={false}>
        <Tabs.List mb="lg">
          {Object.entries(TABS).map(([name, { label }]) => (
            <Tabs.Tab
              key={name}
              value={name}
              rightSection={name === "activity" && needsYou && <Badge color="orange">{t("Needs you")}</Badge>}
            >
              {t(label)}
            </Tabs.Tab>
          ))}
        </Tabs.List>
        {Object.entries(TABS).map(([name, { view: View }]) => (
          <Tabs.Panel key={name} value={name}>
            <Loaded query={channels} height={240}>
              {(all) => (
                <Loaded query={inForce} height={240}>
                  {({ settings }) => <View channels={all} settings={settings} />}
                </Loaded>
              )}
            </Loaded>
          </Tabs.Panel>
        ))}
      </Tabs>
    </Page>
  );
}
