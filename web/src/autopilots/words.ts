import { language, type Phrase, t } from "../language";
import type { Autopilot, Firing } from "./queries";
import { timingOf } from "./timing";

export const FORMATS = { html: "HTML", pdf: "PDF", docx: "Word", xlsx: "Excel", md: "Markdown" };

export const STATUSES: Record<Firing["status"], { label: Phrase; color?: string }> = {
  queued: { label: "Waiting in line", color: "gray" },
  running: { label: "Working" },
  waiting_approval: { label: "Needs you", color: "orange" },
  completed: { label: "Done" },
  failed: { label: "Failed", color: "red" },
  cancelled: { label: "Stopped", color: "gray" },
  expired: { label: "Expired", color: "orange" },
  missed: { label: "Missed", color: "orange" },
  skipped: { label: "Skipped", color: "gray" },
};

export function outcomeOf({ news, cause, status }: Firing): string {
  return news?.headline || cause || t(STATUSES[status].label);
}

/** A small figure keeps its digits, so that a change in it never shows as 0. */
export function amount(value: number, signDisplay: "auto" | "exceptZero" = "auto"): string {
  const digits = Math.abs(value) < 1 ? { maximumSignificantDigits: 3 } : { maximumFractionDigits: 2 };
  return value.toLocaleString(language, { signDisplay, ...digits });
}

/** As cron counts them, from 0 for Sunday. */
export function weekdayName(day: string, weekday: "long" | "short"): string {
  const firstSunday = 4;
  return new Date(1970, 0, firstSunday + Number(day)).toLocaleString(language, { weekday });
}

function listed(items: string[]): string {
  return new Intl.ListFormat(language).format(items);
}

/** On the clocks of that zone, if the browser knows it. Any but the reader's own is named. */
export function momentIn(seconds: number, zone?: string): string {
  const parts = { weekday: "short", day: "numeric", month: "short", hour: "2-digit", minute: "2-digit" } as const;
  const date = new Date(seconds * 1000);
  const style = { ...parts, hourCycle: "h23", year: isThisYear(date) ? undefined : "numeric" } as const;
  try {
    return date.toLocaleString(language, {
      ...style,
      timeZone: zone,
      timeZoneName: zone && zone !== ownZone() ? "short" : undefined,
    });
  } catch {
    return date.toLocaleString(language, { ...style, timeZoneName: "short" });
  }
}

export const ownZone = () => Intl.DateTimeFormat().resolvedOptions().timeZone;

const isThisYear = (date: Date) => date.getFullYear() === new Date().getFullYear();

/** What the form can express is said in the reader's language. The rest is left to the server's words. */
export function scheduleInWords({ cron, zone }: { cron: string; zone: string }, otherwise: string): string {
  const { rhythm, time, weekdays, day } = timingOf(cron);
  if (rhythm === "cron") return otherwise;
  const fromMonday = weekdays.toSorted((a, b) => (+a || 7) - (+b || 7));
  const words = {
    hourly: t("Every hour at :{minute}", { minute: time.slice(3) }),
    daily: t("Every day at {time}", { time }),
    weekdays: t("Monday to Friday at {time}", { time }),
    weekly: t("Every {days} at {time}", { time, days: listed(fromMonday.map((each) => weekdayName(each, "long"))) }),
    monthly: t(day === "L" ? "On the last day of every month at {time}" : "On day {day} of every month at {time}", {
      day,
      time,
    }),
  }[rhythm];
  return `${words} (${zone})`;
}

export function triggerInWords({ trigger, words }: Autopilot): string {
  return trigger.kind === "schedule" ? scheduleInWords(trigger, words) : t("When a file changes");
}

export function conditionInWords(condition: Autopilot["condition"], onlyFigure = ""): string {
  if (condition.kind !== "threshold") return t(condition.kind === "always" ? "Each time" : "When a figure changes");
  const values = { figure: condition.figure || onlyFigure || t("its figure"), value: amount(condition.value) };
  return t(
    condition.direction === "above" ? "When {figure} rises above {value}" : "When {figure} falls below {value}",
    values,
  );
}
