import { language } from ".";

export function bytes(count: number): string {
  const power = Math.min(Math.floor(Math.log10(Math.max(count, 1)) / 3), 4);
  const amount = (count / 1000 ** power).toLocaleString(language, { maximumSignificantDigits: 3 });
  return `${amount} ${["B", "kB", "MB", "GB", "TB"][power]}`;
}

export function dollars(amount: number): string {
  return amount.toLocaleString(language, {
    style: "currency",
    currency: "USD",
    maximumFractionDigits: amount < 1 ? 4 : 2,
  });
}

export function moment(seconds: number): string {
  return new Date(seconds * 1000).toLocaleString(language, { dateStyle: "medium", timeStyle: "medium" });
}

export function duration(seconds: number): string {
  const [amount, unit] = seconds < 90 ? [seconds, "second"] : [seconds / 60, "minute"];
  const maximumFractionDigits = amount < 10 ? 1 : 0;
  return amount.toLocaleString(language, { style: "unit", unit, unitDisplay: "narrow", maximumFractionDigits });
}

const UNITS = [
  ["day", 86_400],
  ["hour", 3600],
  ["minute", 60],
] as const;

/** As in "in 3 hours" and "5 minutes ago". */
export function relative(seconds: number): string {
  const ahead = seconds - Date.now() / 1000;
  const [unit, length] = UNITS.find((each) => Math.abs(ahead) >= each[1]) ?? (["second", Infinity] as const);
  const numeric = unit === "second" ? "auto" : "always";
  return new Intl.RelativeTimeFormat(language, { numeric }).format(Math.round(ahead / length), unit);
}
