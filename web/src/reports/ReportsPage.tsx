import { Badge, Group, Stack, Text, UnstyledButton } from "@mantine/core";
import { FileText } from "lucide-react";
import type { ReactNode } from "react";
import { Link } from "react-router";
import { t } from "../language";
import { moment } from "../language/formats";
import { Empty, Loaded } from "../parts/Loaded";
import { Page } from "../parts/Page";
import { Section } from "../settings/form";
import { useDrafts, useReceipts } from "./queries";

export default function ReportsPage() {
  return (
    <Page title={t("Reports")}>
      <ReportList />
    </Page>
  );
}

export function ReportList({ chatId }: { chatId?: string }) {
  const receipts = useReceipts().data?.filter((each) => !chatId || each.chat_id === chatId) ?? [];
  const published = receipts.filter(
    (each, at) => receipts.findIndex((other) => other.artifact_id === each.artifact_id) === at,
  );
  return (
    <Loaded query={useDrafts(chatId)}>
      {(drafts) => (
        <Stack gap="xl">
          {published.length > 0 && (
            <Section title={t("Published")}>
              {published.map((each) => (
                <Entry key={each.artifact_id} to={`/published/${each.artifact_id}`} {...each}>
                  <Badge color={each.is_checked ? "tally" : "orange"}>
                    {each.is_checked ? t("Checked") : t("Unchecked")}
                  </Badge>
                </Entry>
              ))}
            </Section>
          )}
          <Section title={t("Drafts")}>
            {drafts.map((each) => (
              <Entry key={each.report_id} to={`/reports/${each.report_id}`} {...each} />
            ))}
            {!drafts.length && (
              <Empty icon={FileText}>{t("Ask for a report in a chat, or make one from its side rail.")}</Empty>
            )}
          </Section>
        </Stack>
      )}
    </Loaded>
  );
}

function Entry({
  to,
  title,
  version,
  at = 0,
  children,
}: {
  to: string;
  title: string;
  version: number;
  at?: number;
  children?: ReactNode;
}) {
  return (
    <UnstyledButton component={Link} to={to} className="choice">
      <Group justify="space-between" wrap="nowrap">
        <Text fw={600} truncate>
          {title}
        </Text>
        {children}
      </Group>
      <Text size="xs" c="dimmed">
        {t("Version {version}", { version })} · {moment(at)}
      </Text>
    </UnstyledButton>
  );
}
