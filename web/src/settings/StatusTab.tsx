import { Stack, Text } from "@mantine/core";
import { useQuery } from "@tanstack/react-query";
import { api, reply } from "../api/client";
import { useStatus } from "../api/queries";
import { type Phrase, t } from "../language";
import { bytes, moment } from "../language/formats";
import { Listing } from "../parts/Listing";
import { Loaded } from "../parts/Loaded";
import { Section, type TabProps } from "./form";

const ORIGINS: Record<string, Phrase> = { default: "default", file: "file", environment: "environment" };

export function StatusTab({ settings }: TabProps) {
  const logs = useQuery({ queryKey: ["logs"], queryFn: () => reply(api.GET("/api/logs")), refetchInterval: 3000 });
  return (
    <Stack gap="xl">
      <Section title={t("Status")}>
        <Loaded query={useStatus()}>
          {({ version, started_at, open_runs, home, free_bytes }) => (
            <Text size="sm" className="words">
              {t("Tallyclaw {version} has run since {time}. Questions under way or waiting: {count}.", {
                version,
                time: moment(started_at),
                count: open_runs,
              })}
              <br />
              {t("Everything is stored in {home}, with {free} free.", { home, free: bytes(free_bytes) })}
            </Text>
          )}
        </Loaded>
      </Section>
      <Section title={t("Log")}>
        <Loaded query={logs}>
          {(lines) => (
            <Listing
              label={t("Log")}
              headings={[t("Time"), t("Level"), t("Message"), t("Details")]}
              rows={lines.map(({ time, level, message, facts, trace }) => [
                moment(Date.parse(time) / 1000),
                level,
                message,
                trace ||
                  Object.entries(facts)
                    .map(([name, value]) => `${name} ${value}`)
                    .join(", "),
              ])}
            />
          )}
        </Loaded>
      </Section>
      <Section title={t("All settings in force")}>
        <Listing
          label={t("All settings in force")}
          headings={[t("Setting"), t("Value"), t("From")]}
          rows={settings.map(({ name, value, origin }) => [name, String(value ?? ""), t(ORIGINS[origin] as Phrase)])}
        />
      </Section>
    </Stack>
  );
}
