import { Group, Text, VisuallyHidden } from "@mantine/core";
import { ArrowDown, ArrowRight, ArrowUp } from "lucide-react";
import type { CSSProperties } from "react";
import type { Schemas } from "../api/client";
import { language, type Phrase, t } from "../language";
import { Caution, Failure } from "../parts/Loaded";
import { amount, momentIn } from "./words";

type Move = Schemas["Move"];

const TROUBLES: Record<Exclude<Schemas["Trouble"]["kind"], "failed">, Phrase> = {
  missing: "Data is missing",
  stale: "Data is stale",
  shape: "The data has changed shape",
};

export function News({ news: { headline, troubles, moves, notes } }: { news: Schemas["News"] }) {
  const since = moves[0]?.since;
  return (
    <>
      {/* With troubles, the headline only repeats the first of them. */}
      {!troubles.length && (
        <Text fw={600} className="words">
          {headline}
        </Text>
      )}
      {troubles.map(({ kind, text }) =>
        kind === "failed" ? (
          <Failure key={text} cause={text} />
        ) : (
          <Caution key={text}>
            <Text inherit fw={600}>
              {t(TROUBLES[kind])}
            </Text>
            {text}
          </Caution>
        ),
      )}
      {moves.length > 0 && (
        <ul className="moves" aria-label={t("What moved")}>
          {moves.map((move, place) => (
            <MoveView key={place} move={move} />
          ))}
        </ul>
      )}
      {notes.map((line, place) => (
        <Text key={place} size="sm" className="words">
          {line}
        </Text>
      ))}
      {since && (
        <Text size="xs" c="dimmed">
          {t("Compared with {time}", { time: momentIn(since) })}
        </Text>
      )}
    </>
  );
}

function MoveView({ move }: { move: Move }) {
  const { label, before, after, unit } = move;
  const shown = (value: number | null) => (value === null ? t("None") : amount(value) + unit);
  return (
    <li>
      <Group gap="xs" justify="space-between" style={{ rowGap: 0 }}>
        <Text size="sm" fw={600} className="words">
          {label}
        </Text>
        <Group gap={6} fz="sm" ml="auto">
          <Text span inherit c="dimmed">
            {shown(before)}
          </Text>
          <ArrowRight size={13} />
          <VisuallyHidden>→</VisuallyHidden>
          <Text span inherit fw={600}>
            {shown(after)}
          </Text>
          {before !== null && after !== null && after !== before && <Change {...{ before, after, unit }} />}
        </Group>
      </Group>
      {move.segments.length > 0 && <Segments move={move} />}
      {move.is_spread && (
        <Text size="xs" c="dimmed">
          {t("No segment stands out.")}
        </Text>
      )}
    </li>
  );
}

/** It has no colour, as only the reader knows whether more is good. */
function Change({ before, after, unit }: { before: number; after: number; unit: string }) {
  const Arrow = after > before ? ArrowUp : ArrowDown;
  const change = amount(after - before, "exceptZero");
  const share = ((after - before) / before).toLocaleString(language, {
    style: "percent",
    signDisplay: "exceptZero",
    maximumFractionDigits: 1,
  });
  return (
    <span className="move-change">
      <Arrow size={12} />
      {unit === "%" ? t("{change} points", { change }) : before > 0 ? `${change} (${share})` : change}
    </span>
  );
}

function Segments({ move: { by, segments, rest } }: { move: Move }) {
  const rows = rest ? [...segments, { label: t("All others"), change: rest }] : segments;
  const changes = rows.map(({ change }) => change);
  const [least, most] = [Math.min(0, ...changes), Math.max(0, ...changes)];
  const part = (length: number) => `${(100 * length) / (most - least || 1)}%`;
  return (
    <table className="segments">
      <caption>{t("By {column}", { column: by })}</caption>
      <tbody>
        {rows.map(({ label, change }, place) => (
          <tr key={place}>
            <th scope="row" title={label}>
              {label}
            </th>
            <td style={{ "--zero": part(-least) } as CSSProperties}>
              <div style={{ marginLeft: part(Math.min(change, 0) - least), width: part(Math.abs(change)) }} />
            </td>
            <td>{amount(change, "exceptZero")}</td>
          </tr>
        ))}
      </tbody>
    </table>
  );
}
