import { Anchor, Radio, Stack, Text } from "@mantine/core";
import { useQuery } from "@tanstack/react-query";
import { ShieldCheck } from "lucide-react";
import { useState } from "react";
import { api, reply, type Schemas } from "../api/client";
import { t } from "../language";
import { bytes, moment } from "../language/formats";
import { Dialog } from "../parts/controls";
import { Listing } from "../parts/Listing";
import { Empty, Loaded } from "../parts/Loaded";
import { Saving, Section, type TabProps, useSettingsForm } from "./form";

export function PrivacyTab({ settings }: TabProps) {
  const form = useSettingsForm(settings);
  const { disabled, description } = form.lock("privacy");
  return (
    <Stack gap="xl">
      <Section title={t("What a remote model may see")}>
        <Radio.Group
          aria-label={t("What a remote model may see")}
          description={description}
          value={form.value<string>("privacy")}
          onChange={(level) => form.set("privacy", level)}
        >
          <Stack gap="sm" mt={4}>
            <Radio
              value="results"
              disabled={disabled}
              label={t("Results")}
              description={t("Previews of results, and examples of values. Never a whole file.")}
            />
            <Radio
              value="aggregates"
              disabled={disabled}
              label={t("Aggregates")}
              description={t("Only counts, sums and averages over 5 rows or more, with their labels.")}
            />
            <Radio
              value="schema"
              disabled={disabled}
              label={t("Schema")}
              description={t("Names of tables and columns, and no cell at all. Code fills in the answer.")}
            />
          </Stack>
        </Radio.Group>
        <Saving form={form} />
      </Section>
      <Section title={t("What left this machine")}>
        <Sent />
      </Section>
    </Stack>
  );
}

function Sent() {
  const [opened, setOpened] = useState<Schemas["Sent"]>();
  const sent = useQuery({ queryKey: ["sent"], queryFn: () => reply(api.GET("/api/sent")) });
  const sizeOf = (request: Schemas["Sent"]) => (
    <Anchor component="button" inherit underline="always" onClick={() => setOpened(request)}>
      {bytes(request.size)}
    </Anchor>
  );
  return (
    <Loaded query={sent}>
      {(requests) =>
        requests.length ? (
          <>
            <Listing
              label={t("What left this machine")}
              headings={[t("Time"), t("Request"), t("Model"), t("Question")]}
              rows={requests.map((request) => [moment(request.at), sizeOf(request), request.model, request.question])}
            />
            {opened && <Body request={opened} onClose={() => setOpened(undefined)} />}
          </>
        ) : (
          <Empty icon={ShieldCheck}>{t("No chat has sent anything to a remote model.")}</Empty>
        )
      }
    </Loaded>
  );
}

function Body({ request, onClose }: { request: Schemas["Sent"]; onClose: () => void }) {
  const path = { run_id: request.run_id, request_id: request.id };
  const sent = useQuery({
    queryKey: ["sent", path],
    queryFn: () => reply(api.GET("/api/runs/{run_id}/sent/{request_id}", { params: { path } })),
  });
  return (
    <Dialog title={t("Request")} size="xl" onClose={onClose}>
      <Text size="sm" mb="xs" className="words">
        {request.url}
      </Text>
      <Loaded query={sent}>
        {({ body }) => <pre className="code">{JSON.stringify(JSON.parse(body), null, 2)}</pre>}
      </Loaded>
    </Dialog>
  );
}
