import { Alert, Badge, Button, Group, Tabs } from "@mantine/core";
import { FlaskConical } from "lucide-react";
import type { ComponentType } from "react";
import { Link, useNavigate, useParams } from "react-router";
import type { Schemas } from "../api/client";
import { causeOf } from "../api/queries";
import { type Phrase, t } from "../language";
import { Failure, Loaded } from "../parts/Loaded";
import { Page } from "../parts/Page";
import { AdminTab } from "./AdminTab";
import { AttentionTab } from "./AttentionTab";
import { AuditTab } from "./AuditTab";
import { CockpitBadge } from "./CockpitBadge";
import { Confirming } from "./Confirming";
import "./cockpit.css";
import { GatewayTab, useSimulating } from "./GatewayTab";
import { NowTab } from "./NowTab";
import { type TabProps, usePicture } from "./queries";
import { TimelineTab } from "./TimelineTab";
import { clock, LINK_STATES } from "./words";

const TABS: Record<string, { label: Phrase; view: ComponentType<TabProps> }> = {
  attention: { label: "Attention", view: AttentionTab },
  now: { label: "Now", view: NowTab },
  timeline: { label: "Timeline", view: TimelineTab },
  admin: { label: "Admin", view: AdminTab },
  audit: { label: "Audit trail", view: AuditTab },
  gateway: { label: "Gateway", view: GatewayTab },
};

export default function CockpitPage() {
  const navigate = useNavigate();
  const { tab = "" } = useParams();
  const picture = usePicture();
  const { data, error, dataUpdatedAt } = picture;
  return (
    <Page title={t("Cockpit")} isWide actions={data && !error && <LinkBadge link={data.link} />}>
      {data && error && (
        <Failure
          cause={`${causeOf(error)} ${t("This is how it was at {time}.", { time: clock(dataUpdatedAt / 1000) })}`}
        />
      )}
      {data?.link.scenario && <Simulated scenario={data.link.scenario} />}
      <Confirming link={data?.link}>
        <Tabs
          className="cockpit"
          value={Object.hasOwn(TABS, tab) ? tab : "attention"}
          onChange={(to) => navigate(`/cockpit/${to}`)}
          keepMounted={false}
        >
          <Tabs.List mb="lg">
            {Object.entries(TABS).map(([name, { label }]) => (
              <Tabs.Tab key={name} value={name}>
                <Group gap={6} h={20} component="span">
                  {t(label)}
                  {name === "attention" && <CockpitBadge />}
                </Group>
              </Tabs.Tab>
            ))}
          </Tabs.List>
          {Object.entries(TABS).map(([name, { view: View }]) => (
            <Tabs.Panel key={name} value={name}>
              <Loaded query={picture} height={240}>
                {(loaded) => <View picture={loaded} />}
              </Loaded>
            </Tabs.Panel>
          ))}
        </Tabs>
      </Confirming>
    </Page>
  );
}

function LinkBadge({ link }: { link: Schemas["LinkState"] }) {
  const { label, color } = LINK_STATES[link.state];
  return (
    <span role="status">
      <Badge component={Link} to="/cockpit/gateway" variant="dot" size="lg" color={color} style={{ cursor: "pointer" }}>
        {t(link.scenario && link.state === "connected" ? "Simulated gateway" : label)}
      </Badge>
    </span>
  );
}

function Simulated({ scenario }: { scenario: string }) {
  const { choose, isLocked } = useSimulating();
  return (
    <Alert color="violet" p="xs" role="note" icon={<FlaskConical size={18} />}>
      <Group gap="xs" justify="space-between">
        {t("The gateway is simulated, in the scenario “{name}”. Nothing of it is real.", { name: scenario })}
        <Button size="compact-xs" variant="default" disabled={isLocked} onClick={() => choose(null)}>
          {t("End the simulation")}
        </Button>
      </Group>
    </Alert>
  );
}
