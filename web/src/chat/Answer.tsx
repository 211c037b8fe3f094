import { Check, Circle, TriangleAlert } from "lucide-react";
import { createContext, type ReactNode, useContext } from "react";
import Markdown, { type Components } from "react-markdown";
import remarkGfm from "remark-gfm";
import type { Schemas } from "../api/client";
import { type Phrase, t } from "../language";
import { useEvidence } from "./EvidenceDrawer";
import { figuresAsElements, withoutMarks, withPlaceholders } from "./figures";

export const STATUSES: Record<Schemas["Status"], Phrase> = {
  verified: "Verified",
  derived: "Derived from verified figures",
  computed: "Computed in Python",
  given: "From your own words",
  unverified: "Unverified",
};

type Checked = Pick<Schemas["Turn"], "parts" | "figures">;

const Shown = createContext<Checked | null>(null);

// An answer may quote a cell, so nothing in it is fetched or followed. Markdown leaves HTML as text by itself.
const ELEMENTS: Components = {
  img: ({ alt, src }) => `![${alt}](${src})`,
  a: ({ children, href }) => (
    <>
      {children}
      {href && !href.endsWith(String(children)) && ` (${href})`}
    </>
  ),
  input: ({ checked }) => (checked ? "[x]" : "[ ]"),
  data: ({ value, children }) => <Figure place={Number(value)}>{children}</Figure>,
};

export function Prose({ text, labels = [] }: { text: string; labels?: string[] }) {
  return (
    <Markdown
      remarkPlugins={[[remarkGfm, { singleTilde: false }]]}
      rehypePlugins={[[figuresAsElements, labels]]}
      components={ELEMENTS}
    >
      {text}
    </Markdown>
  );
}

export function Answer({ turn }: { turn: Checked }) {
  return (
    <div className="answer">
      <Shown value={turn}>
        <Prose {...withPlaceholders(turn.parts)} />
      </Shown>
    </div>
  );
}

export function Draft({ text }: { text: string }) {
  return (
    <div className="answer" data-draft title={t("A draft. Its figures are not checked yet.")}>
      <Prose text={withoutMarks(text)} />
    </div>
  );
}

function Figure({ place, children }: { place: number; children: ReactNode }) {
  const figures = useContext(Shown)?.figures ?? [];
  const show = useEvidence();
  const figure = figures[place];
  if (!figure) return children;
  const Mark = { unverified: TriangleAlert, computed: Circle }[figure.status as string] ?? Check;
  return (
    <button
      type="button"
      className="figure"
      data-status={figure.status}
      title={t(STATUSES[figure.status])}
      aria-label={`${children} ${t(STATUSES[figure.status])}`}
      onClick={() => show({ figures, place })}
    >
      {children}
      <Mark size="0.85em" strokeWidth={3} />
    </button>
  );
}
