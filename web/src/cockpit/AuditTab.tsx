import { Text } from "@mantine/core";
import { ScrollText } from "lucide-react";
import { api, reply, type Schemas } from "../api/client";
import { t } from "../language";
import { Feed, type Filters, PAGE_SIZE } from "./Feed";
import { Facts, Json, Mark } from "./parts";
import { useAllowedCalls } from "./queries";
import type { Look } from "./words";

type Outcome = Schemas["AuditEntry"]["outcome"];

const OUTCOMES: Record<Outcome, Look> = {
  done: { label: "Done" },
  refused: { label: "Refused", color: "orange" },
  failed: { label: "Failed", color: "red" },
  sent: { label: "Sent, with no answer", color: "gray" },
  confirmed: { label: "You said yes", color: "gray" },
};

async function fetchPage({ q, method, outcome }: Filters, before?: number) {
  const query = { search: q, method, outcome: outcome as Outcome | undefined, before, limit: PAGE_SIZE };
  const page = await reply(api.GET("/api/admin/audit", { params: { query } }));
  return { entries: page.entries, hasOlder: page.next_before !== null };
}

export function AuditTab() {
  const calls = useAllowedCalls().data ?? [];
  return (
    <Feed
      name={t("Audit trail")}
      searchLabel={t("Search the audit trail")}
      filters={[
        { name: "method", label: t("Call"), any: t("Any call"), choices: calls.map(({ method }) => [method, method]) },
        {
          name: "outcome",
          label: t("Outcome"),
          any: t("Any outcome"),
          choices: Object.entries(OUTCOMES).map(([outcome, { label }]) => [outcome, t(label)]),
        },
      ]}
      empty={[ScrollText, t("Each call to the gateway that you make here is recorded, refused ones too.")]}
      fetchPage={fetchPage}
      summary={({ method, outcome, reason, is_simulated }) => (
        <>
          <span className="sort">
            <Mark look={OUTCOMES[outcome]} />
          </span>
          <span className="what">
            <code>{method}</code> {reason}
          </span>
          {is_simulated && <span className="origin">{t("Simulated")}</span>}
        </>
      )}
      detail={({ params, gateway, tab, milliseconds }) => (
        <>
          <Text size="xs" c="dimmed">
            {t("Its arguments")}
          </Text>
          <Json label={t("Its arguments")} value={params} />
          <Facts>
            {gateway && <span>{gateway}</span>}
            {tab && <span>{t("Browser tab {id}", { id: tab })}</span>}
            {!!milliseconds && <span>{t("{count} ms", { count: Math.round(milliseconds) })}</span>}
          </Facts>
        </>
      )}
    />
  );
}
