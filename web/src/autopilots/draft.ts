import type { Schemas } from "../api/client";
import { cronOf, type Timing, timingOf } from "./timing";
import { ownZone } from "./words";

type Typed = number | string;

export type Delivery = Schemas["AutopilotView"]["deliveries"][number];

/** An autopilot as the form holds it. What was typed for one kind of work is kept while another is looked at. */
export type Draft = {
  name: string;
  trigger: "schedule" | "file_change";
  timing: Timing;
  zone: string;
  work: "replay" | "ask" | "skill";
  of: string;
  prompt: string;
  agent: string | null;
  team: string | null;
  skill: string;
  arguments: Record<string, string>;
  project_id: string | null;
  datasets: string[];
  condition: "always" | "on_change" | "threshold";
  figure: string;
  direction: "above" | "below";
  value: Typed;
  deliveries: Delivery[];
  budget: Typed;
  staleAfterHours: Typed;
};

export type FieldProps = { draft: Draft; change: (changes: Partial<Draft>) => void };

export function blankDraft(): Draft {
  return {
    name: "",
    trigger: "schedule",
    timing: timingOf("0 9 * * 1"),
    zone: ownZone(),
    work: "replay",
    of: "",
    prompt: "",
    agent: null,
    team: null,
    skill: "",
    arguments: {},
    project_id: null,
    datasets: [],
    condition: "always",
    figure: "",
    direction: "above",
    value: "",
    deliveries: [{ kind: "console" }],
    budget: "",
    staleAfterHours: "",
  };
}

export function draftOf(autopilot: Schemas["AutopilotView"]): Draft {
  const { name, trigger, work, condition, deliveries, project_id, datasets, budget, stale_after_hours } = autopilot;
  return {
    ...blankDraft(),
    ...(trigger.kind === "schedule" && { timing: timingOf(trigger.cron), zone: trigger.zone }),
    ...(work.kind === "replay" && { of: work.of }),
    ...(work.kind === "ask" && { prompt: work.prompt, agent: work.agent, team: work.team }),
    ...(work.kind === "skill" && { skill: work.name, arguments: work.arguments }),
    ...(condition.kind === "threshold" && {
      figure: condition.figure,
      direction: condition.direction,
      value: condition.value,
    }),
    name,
    trigger: trigger.kind,
    work: work.kind,
    condition: condition.kind,
    deliveries,
    project_id,
    datasets: datasets.map(({ id }) => id),
    budget: budget ?? "",
    staleAfterHours: stale_after_hours ?? "",
  };
}

const numberOf = (typed: Typed) => (typed === "" ? null : Number(typed));

export function inputOf(draft: Draft): Schemas["AutopilotInput"] {
  const { name, of, prompt, agent, team, figure, direction, project_id, datasets, deliveries } = draft;
  const given = Object.fromEntries(Object.entries(draft.arguments).filter(([, value]) => value));
  const works = {
    replay: { kind: "replay", of },
    ask: { kind: "ask", prompt, agent, team },
    skill: { kind: "skill", name: draft.skill, arguments: given },
  } as const;
  return {
    name,
    trigger:
      draft.trigger === "schedule"
        ? { kind: "schedule", cron: cronOf(draft.timing), zone: draft.zone.trim() }
        : { kind: "file_change" },
    work: works[draft.work],
    condition:
      draft.condition === "threshold"
        ? { kind: "threshold", figure, direction, value: Number(draft.value) }
        : { kind: draft.condition },
    project_id,
    datasets,
    deliveries,
    budget: numberOf(draft.budget),
    stale_after_hours: numberOf(draft.staleAfterHours),
  };
}

/** For one that is given none: the start of what it does, with a number if another has that name. */
export function nameFor(subject: string, taken: string[]): string {
  const letters = [...subject.replace(/[\s\p{C}]+/gu, " ").trim()];
  const start =
    letters.length > 60
      ? `${letters
          .slice(0, 59)
          .join("")
          .replace(/ \S{0,20}$/, "")}…`
      : letters.join("");
  const isTaken = (name: string) => taken.some((each) => each.toLowerCase() === name.toLowerCase());
  let name = start;
  for (let number = 2; isTaken(name); number++) name = `${start} (${number})`;
  return name;
}
