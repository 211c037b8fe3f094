import { Anchor, Box, Stack, Text, ThemeIcon, Title } from "@mantine/core";
import { Check, CircleAlert, Info, TriangleAlert } from "lucide-react";
import { Link } from "react-router";
import type { Schemas } from "../api/client";
import { type Phrase, t } from "../language";
import { Caution } from "../parts/Loaded";
import { Actions } from "./Actions";
import { Glance } from "./Glance";
import { Exact, Facts, Some, ToTimeline, When } from "./parts";
import type { TabProps } from "./queries";
import { nameOf, SEVERITIES, type Severity } from "./words";

type Concern = Schemas["Concern"];

const ICONS = { critical: CircleAlert, warning: TriangleAlert, info: Info };
const KINDS: Record<Concern["kind"], Phrase> = {
  gateway: "Connection",
  health: "Health check",
  authentication: "Authentication",
  approval: "Approval",
  blocked: "Blocked task",
  failed: "Failed task",
  schedule: "Schedule",
  unowned: "Task with no owner",
  node: "Node gone",
  overlong: "Long task",
  silent: "Silent chat",
  stale: "Stale data",
};

export function AttentionTab({ picture }: TabProps) {
  const { attention, gateway, link } = picture;
  const hidden = gateway?.unavailable.approvals;
  const isPartial = hidden || (link.state !== "off" && (!gateway || gateway.is_stale));
  return (
    <Stack gap="lg">
      {attention.every((each) => each.severity === "info") && (
        <Stack align="center" gap={6} py="xl">
          <ThemeIcon variant="light" size={44} radius="xl">
            <Check />
          </ThemeIcon>
          <Title order={2}>{t(isPartial ? "Nothing that can be seen needs you" : "Nothing needs you")}</Title>
          <Text size="sm" c="dimmed" ta="center">
            {t("What fails, stalls or waits for you will show here, worst first.")}
          </Text>
        </Stack>
      )}
      <Box visibleFrom={attention.length ? "sm" : undefined}>
        <Glance picture={picture} />
      </Box>
      {link.state === "off" && !attention.length && (
        <Text size="sm" c="dimmed" ta="center">
          {t("The cockpit can watch an OpenClaw gateway too.")}{" "}
          <Anchor component={Link} to="/cockpit/gateway" inherit underline="always">
            {t("Connect one, or try a simulated one")}
          </Anchor>
        </Text>
      )}
      {hidden && <Caution>{`${t("The gateway's approvals are unavailable.")} ${hidden}`}</Caution>}
      {(Object.keys(SEVERITIES) as Severity[]).map((severity) => (
        <Concerns
          key={severity}
          severity={severity}
          concerns={attention.filter((each) => each.severity === severity)}
        />
      ))}
    </Stack>
  );
}

function Concerns({ severity, concerns }: { severity: Severity; concerns: Concern[] }) {
  if (!concerns.length) return null;
  const label = t(SEVERITIES[severity].label);
  return (
    <Stack component="section" aria-label={label} gap="xs">
      <Title order={2}>
        {label} <span className="count">{concerns.length}</span>
      </Title>
      <ul className="rows">
        {/* Kind by kind, so that forty approvals do not bury one failure. */}
        {[...new Set(concerns.map((each) => each.kind))].map((kind) => (
          <Some key={kind} of={concerns.filter((each) => each.kind === kind)} first={8}>
            {(concern) => <Row key={concern.id} concern={concern} />}
          </Some>
        ))}
      </ul>
    </Stack>
  );
}

function Row({ concern: { kind, origin, severity, title, reason, since, session, actions } }: { concern: Concern }) {
  const Icon = ICONS[severity];
  const isApproval = kind === "approval";
  return (
    <li className="concern">
      <Icon size={18} className="sign" data-severity={severity} />
      <div className="body">
        <Text size="sm" fw={600} className="words">
          {title}
        </Text>
        {isApproval ? (
          <Exact>{reason}</Exact>
        ) : (
          <Text size="sm" className="words reason">
            {reason}
          </Text>
        )}
        <Facts>
          <span>{t(KINDS[kind])}</span>
          <span>{nameOf(origin)}</span>
          {since && <When at={since} />}
          {session && <ToTimeline session={session} />}
        </Facts>
      </div>
      <Actions actions={actions} subject={isApproval ? reason : title} />
    </li>
  );
}
