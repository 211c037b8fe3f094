import { Anchor, Stack, Text, Title } from "@mantine/core";
import { useDisclosure } from "@mantine/hooks";
import { keepPreviousData, useQuery } from "@tanstack/react-query";
import { api, ofChat, reply, type Schemas } from "../api/client";
import { Panel, type PanelProps, progressOf } from "../chat/Panel";
import { language, t } from "../language";
import { moment } from "../language/formats";
import { Dialog } from "../parts/controls";
import { Listing } from "../parts/Listing";
import { Caution } from "../parts/Loaded";

const NAMED = 4;

const figure = (value?: number | null) => value?.toLocaleString(language, { maximumSignificantDigits: 5 }) ?? "–";

export function useExperiments(chatId: string, progress = "") {
  return useQuery({
    queryKey: ["experiments", chatId, progress],
    queryFn: () => reply(api.GET("/api/sessions/{session_id}/experiments", ofChat(chatId))),
    placeholderData: keepPreviousData,
  });
}

export function ExperimentsPanel({ chat }: PanelProps) {
  const found = useExperiments(chat.id, progressOf(chat)).data;
  const [isComparing, comparing] = useDisclosure();
  if (!found?.experiments.length) return null;
  return (
    <Panel title={t("Experiments")}>
      {found.experiments.slice(0, NAMED).map(({ id, name, metrics }) => (
        <div key={id}>
          <Text size="sm" truncate>
            {name}
          </Text>
          <Text size="xs" c="dimmed" truncate>
            {Object.entries(metrics)
              .map(([metric, value]) => `${metric} ${figure(value)}`)
              .join(" · ")}
          </Text>
        </div>
      ))}
      <Anchor component="button" size="sm" ta="left" onClick={comparing.open}>
        {t("Compare all {count}", { count: found.experiments.length })}
      </Anchor>
      {isComparing && (
        <Dialog aria-label={t("Experiments")} size="70rem" zIndex={300} onClose={comparing.close}>
          <ExperimentTable {...found} />
        </Dialog>
      )}
    </Panel>
  );
}

export function ExperimentTable({ experiments, store }: Schemas["Experiments"]) {
  const namesOf = (part: "metrics" | "params") => [...new Set(experiments.flatMap((each) => Object.keys(each[part])))];
  const [metrics, params] = [namesOf("metrics"), namesOf("params")];
  const data = experiments.map((each) =>
    Object.entries(each.data)
      .map(([table, fingerprint]) => `${table} ${fingerprint.slice(0, 7)}`)
      .toSorted()
      .join(", "),
  );
  return (
    <Stack gap="xs">
      <Title order={2}>{t("Experiments")}</Title>
      {new Set(data).size > 1 && <Caution>{t("They did not all read the same data.")}</Caution>}
      <Listing
        label={t("Experiments")}
        headings={[t("Name"), ...metrics, ...params, t("Data"), t("Files"), t("Time")]}
        rows={experiments.map((each, at) => [
          each.name,
          ...metrics.map((name) => figure(each.metrics[name])),
          ...params.map((name) => each.params[name] ?? "–"),
          data[at],
          each.artifacts.join(", "),
          moment(each.at),
        ])}
      />
      <Text size="xs" c="dimmed">
        {t("MLflow's own pages open the same store:")}
      </Text>
      <pre className="code">mlflow ui --backend-store-uri "{store}"</pre>
    </Stack>
  );
}
