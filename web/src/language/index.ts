import { zh } from "./zh";

/** The English is the key, so the type checker refuses a phrase that has no translation. */
export type Phrase = keyof typeof zh;
export type Language = "en" | "zh";

const STORED = "tallyclaw.language";

export let language: Language = (localStorage.getItem(STORED) ?? navigator.language).startsWith("zh") ? "zh" : "en";
document.documentElement.lang = language;

export function chooseLanguage(chosen: Language) {
  language = chosen;
  localStorage.setItem(STORED, chosen);
  document.documentElement.lang = chosen;
}

export function t(phrase: Phrase, values: Record<string, string | number> = {}): string {
  const text = language === "zh" ? zh[phrase] : phrase;
  return text
    .replace(/\(s\)/g, values.count === 1 ? "" : "s")
    .replace(/{(\w+)}/g, (_, name: string) => values[name]?.toLocaleString(language) ?? "");
}
