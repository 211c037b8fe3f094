export type Rhythm = "hourly" | "daily" | "weekdays" | "weekly" | "monthly" | "cron";

/** A schedule as the form holds it. A field that its rhythm does not use is kept, in case the user goes back. */
export type Timing = {
  rhythm: Rhythm;
  /** As in 09:00. Hourly uses only its minutes. */
  time: string;
  /** As cron counts them, from 0 for Sunday. */
  weekdays: string[];
  /** Of the month. L is the last. */
  day: string;
  cron: string;
};

const BLANK = { time: "09:00", weekdays: ["1"], day: "1" };
const SIMPLE = /^([1-5]?\d) (\*|1?\d|2[0-3]) (\*|L|[1-9]|1\d|2[0-8]) \* (\*|1-5|[0-6](?:,[0-6])*)$/;

/** Empty while a field is. */
export function cronOf({ rhythm, time, weekdays, day, cron }: Timing): string {
  if (rhythm === "cron") return cron.trim();
  if (!time || (rhythm === "weekly" && !weekdays.length)) return "";
  const [hour, minute] = time.split(":").map(Number);
  return {
    hourly: `${minute} * * * *`,
    daily: `${minute} ${hour} * * *`,
    weekdays: `${minute} ${hour} * * 1-5`,
    weekly: `${minute} ${hour} * * ${weekdays.toSorted()}`,
    monthly: `${minute} ${hour} ${day} * *`,
  }[rhythm];
}

/** A rhythm is chosen only if it gives this very expression back, so that opening the form changes nothing. */
export function timingOf(cron: string): Timing {
  const [, minute = "0", hour = "9", day = "*", days = "*"] = SIMPLE.exec(cron) ?? [];
  const fields = {
    time: `${(hour === "*" ? "9" : hour).padStart(2, "0")}:${minute.padStart(2, "0")}`,
    weekdays: days === "*" || days === "1-5" ? BLANK.weekdays : [...new Set(days.split(","))],
    day: day === "*" ? BLANK.day : day,
    cron,
  };
  const rhythms = ["hourly", "daily", "weekdays", "weekly", "monthly"] as const;
  return { ...fields, rhythm: rhythms.find((rhythm) => cronOf({ ...fields, rhythm }) === cron) ?? "cron" };
}
