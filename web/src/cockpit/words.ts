import type { Schemas } from "../api/client";
import { language, type Phrase, t } from "../language";
import { zh } from "../language/zh";

export type Origin = Schemas["Happening"]["origin"];
export type Status = Schemas["TaskNow"]["status"];
export type Severity = Schemas["Concern"]["severity"];
export type Look = { label: Phrase; color?: string };

export const STATUSES: Record<Status, Look> = {
  queued: { label: "Waiting in line", color: "gray" },
  running: { label: "Working" },
  waiting: { label: "Needs you", color: "orange" },
  blocked: { label: "Blocked", color: "orange" },
  completed: { label: "Done", color: "gray" },
  failed: { label: "Failed", color: "red" },
  cancelled: { label: "Stopped", color: "gray" },
  skipped: { label: "Skipped", color: "gray" },
  idle: { label: "Idle", color: "gray" },
};

export const SEVERITIES: Record<Severity, Look> = {
  critical: { label: "Urgent", color: "red" },
  warning: { label: "Warning", color: "orange" },
  info: { label: "Notice", color: "gray" },
};

export const LINK_STATES: Record<Schemas["LinkState"]["state"], Look> = {
  off: { label: "No gateway", color: "gray" },
  connecting: { label: "Connecting to the gateway", color: "gray" },
  connected: { label: "Gateway connected" },
  down: { label: "Gateway down", color: "red" },
};

export const nameOf = (origin: Origin) =>
  origin === "tallyclaw" ? "Tallyclaw" : t(origin === "gateway" ? "Gateway" : "Simulated");

export const timelineOf = (filters: Record<string, string>) => `/cockpit/timeline?${new URLSearchParams(filters)}`;

/** For the server's own fixed words, such as a button's. Never for a name or a message. */
export const translated = (words: string) => (Object.hasOwn(zh, words) ? t(words as Phrase) : words);

/** The time of day, with the date unless it is today's. */
export function clock(seconds: number): string {
  const time = new Date(seconds * 1000);
  const day = time.toDateString() === new Date().toDateString() ? {} : ({ month: "short", day: "numeric" } as const);
  return time.toLocaleString(language, {
    ...day,
    hour: "2-digit",
    minute: "2-digit",
    second: "2-digit",
    hourCycle: "h23",
  });
}
