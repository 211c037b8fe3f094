import { Anchor, Badge, Button, Text } from "@mantine/core";
import { type ReactNode, useState } from "react";
import { Link } from "react-router";
import { spelledOut } from "../chat/ApprovalCard";
import { t } from "../language";
import { moment, relative } from "../language/formats";
import { type Look, timelineOf } from "./words";

export function Mark({ look: { label, color } }: { look: Look }) {
  return (
    <Badge color={color} flex="none">
      {t(label)}
    </Badge>
  );
}

export function Exact({ children }: { children: string }) {
  return <pre className="code exact">{spelledOut(children)}</pre>;
}

export function When({ at }: { at: number }) {
  return <time title={moment(at)}>{relative(at)}</time>;
}

/** A muted line of those facts that are known. */
export function Facts({ children }: { children: ReactNode }) {
  return (
    <Text size="xs" c="dimmed" className="facts">
      {children}
    </Text>
  );
}

export function ToTimeline({ session }: { session: string }) {
  return (
    <span>
      <Anchor component={Link} to={timelineOf({ session })} inherit underline="always" c="inherit">
        {t("Timeline")}
      </Anchor>
    </span>
  );
}

const STEP = 100;

/** The first few rows, and the rest on request. */
export function Some<T>({ of, first, children }: { of: T[]; first: number; children: (each: T) => ReactNode }) {
  const [limit, setLimit] = useState(first);
  const hidden = of.length - limit;
  return (
    <>
      {of.slice(0, hidden > 1 ? limit : undefined).map(children)}
      {hidden > 1 && (
        <li className="more">
          <Button variant="subtle" color="gray" size="xs" radius={0} fullWidth onClick={() => setLimit(limit + STEP)}>
            {hidden > STEP + 1
              ? t("Show {step} of {count} more", { step: STEP, count: hidden })
              : t("Show {count} more", { count: hidden })}
          </Button>
        </li>
      )}
    </>
  );
}

export function Json({ label, value }: { label: string; value: unknown }) {
  return (
    <section className="json" tabIndex={0} aria-label={label}>
      <pre className="code">
        {spelledOut(typeof value === "string" ? value : (JSON.stringify(value, null, 2) ?? ""))}
      </pre>
    </section>
  );
}
