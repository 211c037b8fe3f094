import { Anchor, Button, Group } from "@mantine/core";
import { FileText } from "lucide-react";
import { Link } from "react-router";
import { Panel, type PanelProps, progressOf } from "../chat/Panel";
import type { CardProps } from "../chat/TurnView";
import { t } from "../language";
import { useDrafts, useLedger, workPath } from "./queries";

export function ReportsPanel({ chat }: PanelProps) {
  const drafts = useDrafts(chat.id, progressOf(chat)).data ?? [];
  const findings = useLedger(chat.id, progressOf(chat)).data?.findings.filter((each) => !each.replaced_by) ?? [];
  const troubled = findings.filter(
    (each) => each.stale.length || each.checks.some(({ verdict }) => verdict === "blocker"),
  );
  const tabs = {
    findings: t("Findings") + (findings.length ? ` (${findings.length})` : ""),
    review: t("Review"),
    board: t("Board"),
  };
  return (
    <Panel title={t("Reports")} attention={troubled.length}>
      {drafts.map(({ report_id, title }) => (
        <Anchor key={report_id} component={Link} to={`/reports/${report_id}`} size="sm" truncate>
          {title}
        </Anchor>
      ))}
      <Anchor component={Link} to={workPath(chat.id, "reports")} size="sm">
        {t("Make a report")}
      </Anchor>
      <Group gap="sm">
        {Object.entries(tabs).map(([tab, label]) => (
          <Anchor key={tab} component={Link} to={workPath(chat.id, tab)} size="sm">
            {label}
          </Anchor>
        ))}
      </Group>
    </Panel>
  );
}

export function ReportLinks({ turn }: CardProps) {
  return turn.reports.map((id) => (
    <Group key={id}>
      <Button component={Link} to={`/reports/${id}`} size="xs" leftSection={<FileText size={14} />}>
        {t("Open the report")}
      </Button>
    </Group>
  ));
}
