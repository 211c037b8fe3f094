import { SimpleGrid, Text, UnstyledButton } from "@mantine/core";
import { Link } from "react-router";
import { t } from "../language";
import { dollars, relative } from "../language/formats";
import type { TabProps } from "./queries";

/** Four figures over both sides. One that lacks a side says so. */
export function Glance({ picture: { ours, gateway, link } }: TabProps) {
  const sides = gateway ? [ours, gateway] : [ours];
  const sessions = sides.flatMap((side) => side.sessions);
  const schedules = sides.flatMap((side) => side.schedules).filter((each) => each.is_enabled);
  const next = Math.min(...schedules.map((each) => each.next_at ?? Infinity));
  const spent = (period: "today" | "last_30_days") =>
    dollars(sides.reduce((sum, side) => sum + (side.cost?.[period] ?? 0), 0));
  const tiles = [
    {
      section: "sessions",
      label: t("Chats at work"),
      figure: sessions.filter((each) => each.status === "running").length,
      note: sessions.length > 0 && t("of {count}", { count: sessions.length }),
    },
    { section: "approvals", label: t("Approvals waiting"), figure: sides.flatMap((side) => side.approvals).length },
    {
      section: "schedules",
      label: t("Schedules on"),
      figure: schedules.length,
      note: next < Infinity && t("Next {when}", { when: relative(next) }),
    },
    {
      section: "cost",
      label: t("Spent today"),
      figure: spent("today"),
      note: t("{amount} in 30 days", { amount: spent("last_30_days") }),
    },
  ];
  return (
    <SimpleGrid cols={{ base: 2, md: 4 }} spacing="xs">
      {tiles.map(({ section, label, figure, note }) => {
        const doubt = (gateway ? section in gateway.unavailable : link.state !== "off")
          ? t("Without the gateway's")
          : sides.some((side) => side.is_stale) && t("Partly stale");
        return (
          <UnstyledButton key={section} component={Link} to="/cockpit/now" state={{ section }} className="choice">
            <Text size="xs" c="dimmed">
              {label}
            </Text>
            <Text size="xl" fw={600}>
              {figure}
            </Text>
            <Text size="xs" c={doubt ? "var(--doubt)" : "dimmed"} mih="1lh">
              {doubt || note}
            </Text>
          </UnstyledButton>
        );
      })}
    </SimpleGrid>
  );
}
