import { Autocomplete, Chip, Group, Input, NativeSelect, NumberInput, Paper, Text, TextInput } from "@mantine/core";
import { useDebouncedValue } from "@mantine/hooks";
import { keepPreviousData, useQuery } from "@tanstack/react-query";
import { api, reply } from "../api/client";
import { type Phrase, t } from "../language";
import { relative } from "../language/formats";
import { Failure } from "../parts/Loaded";
import type { FieldProps } from "./draft";
import { Hint, Kinds } from "./fields";
import { cronOf, type Rhythm, type Timing } from "./timing";
import { momentIn, scheduleInWords, weekdayName } from "./words";

const RHYTHMS: Record<Rhythm, Phrase> = {
  hourly: "Every hour",
  daily: "Every day",
  weekdays: "Monday to Friday",
  weekly: "Every week",
  monthly: "Every month",
  cron: "By a cron expression",
};
const WEEK = ["1", "2", "3", "4", "5", "6", "0"];
// A later day would be left out in the months that lack it.
const DAYS = Array.from({ length: 28 }, (_, at) => String(at + 1));
const ZONES = [...new Set(["UTC", ...Intl.supportedValuesOf("timeZone")])];

export function TriggerFields({ draft, change }: FieldProps) {
  return (
    <>
      <Kinds
        label={t("When it runs")}
        kinds={{ schedule: "On a schedule", file_change: "When a file changes" }}
        value={draft.trigger}
        onChange={(trigger) => change({ trigger })}
      />
      {draft.trigger === "schedule" ? (
        <ScheduleFields draft={draft} change={change} />
      ) : (
        <Hint>{t("It runs once a file of its data has changed and is no longer being written.")}</Hint>
      )}
    </>
  );
}

function ScheduleFields({ draft: { timing, zone }, change }: FieldProps) {
  const { rhythm } = timing;
  const set = (changes: Partial<Timing>) => change({ timing: { ...timing, ...changes } });
  return (
    <>
      <Group align="start" gap="sm">
        <NativeSelect
          label={t("How often")}
          flex="1 1 11rem"
          data={Object.entries(RHYTHMS).map(([value, label]) => ({ value, label: t(label) }))}
          value={rhythm}
          onChange={(event) => set({ rhythm: event.target.value as Rhythm, cron: cronOf(timing) })}
        />
        {rhythm === "monthly" && (
          <NativeSelect
            label={t("Day of the month")}
            flex="1 1 8rem"
            data={[...DAYS, { value: "L", label: t("The last") }]}
            value={timing.day}
            onChange={(event) => set({ day: event.target.value })}
          />
        )}
        {rhythm === "cron" ? (
          <TextInput
            label={t("Cron expression")}
            flex="1 1 11rem"
            required
            spellCheck={false}
            styles={{ input: { fontFamily: "var(--mantine-font-family-monospace)" } }}
            value={timing.cron}
            onChange={(event) => set({ cron: event.target.value })}
          />
        ) : rhythm === "hourly" ? (
          <NumberInput
            label={t("Minutes past the hour")}
            flex="1 1 8rem"
            min={0}
            max={59}
            clampBehavior="strict"
            allowDecimal={false}
            allowNegative={false}
            hideControls
            value={Number(timing.time.slice(3))}
            onChange={(minute) =>
              set({ time: `${timing.time.slice(0, 2) || "09"}:${String(+minute).padStart(2, "0")}` })
            }
          />
        ) : (
          <TextInput
            label={t("Time of day")}
            flex="1 1 8rem"
            type="time"
            required
            withAsterisk={false}
            value={timing.time}
            onChange={(event) => set({ time: event.target.value })}
          />
        )}
        <Autocomplete
          label={t("Time zone")}
          flex="1 1 13rem"
          required
          withAsterisk={false}
          data={ZONES}
          filter={({ options, search }) =>
            options.filter((each) => "value" in each && plain(String(each.value)).includes(plain(search)))
          }
          value={zone}
          onFocus={(event) => event.target.select()}
          onChange={(typed) => change({ zone: typed })}
        />
      </Group>
      {rhythm === "cron" && (
        <Hint>
          {t("Minute, hour, day of month, month, day of week. */15 9-17 * * 1-5 is each quarter of an hour at work.")}
        </Hint>
      )}
      {rhythm === "weekly" && (
        <Input.Wrapper error={!timing.weekdays.length && t("Choose at least one day.")}>
          <Chip.Group multiple value={timing.weekdays} onChange={(weekdays) => set({ weekdays })}>
            <Group gap={6} role="group" aria-label={t("Days of the week")} mb={4}>
              {WEEK.map((day) => (
                <Chip key={day} value={day} aria-label={weekdayName(day, "long")}>
                  {weekdayName(day, "short")}
                </Chip>
              ))}
            </Group>
          </Chip.Group>
        </Input.Wrapper>
      )}
      <Preview cron={cronOf(timing)} zone={zone.trim()} />
    </>
  );
}

const plain = (name: string) => name.trim().toLowerCase().replaceAll("_", " ");

/** The times are the scheduler's own, so what is shown is what will happen. */
function Preview(typed: { cron: string; zone: string }) {
  const [cron] = useDebouncedValue(typed.cron, 250);
  const [zone] = useDebouncedValue(typed.zone, 250);
  const { data, error } = useQuery({
    queryKey: ["timetable", cron, zone],
    queryFn: async () => {
      const { words, next } = await reply(api.GET("/api/autopilots/-/preview", { params: { query: { cron, zone } } }));
      return { words: scheduleInWords({ cron, zone }, words), next, zone };
    },
    enabled: !!cron && !!zone,
    placeholderData: keepPreviousData,
  });
  if (!cron || !zone) return null;
  if (error || !data) return <Failure cause={error} />;
  return (
    <Paper withBorder p="sm" className="panel" role="status" aria-label={t("Next times")}>
      <Text size="sm" fw={600} className="words">
        {data.words}
      </Text>
      {data.next.slice(0, 3).map((at) => (
        <Text key={at} size="sm" c="dimmed">
          {momentIn(at, data.zone)} · {relative(at)}
        </Text>
      ))}
    </Paper>
  );
}
