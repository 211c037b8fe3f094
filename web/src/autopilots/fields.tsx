import { Group, Radio, Text } from "@mantine/core";
import type { ReactNode } from "react";
import { type Phrase, t } from "../language";

type KindsProps<Kind extends string> = {
  label: string;
  kinds: Record<Kind, Phrase>;
  value: Kind;
  onChange: (kind: Kind) => void;
};

/** The choice that opens a part of the form, and decides which fields follow. */
export function Kinds<Kind extends string>({ label, kinds, value, onChange }: KindsProps<Kind>) {
  return (
    <Group gap="xs" role="radiogroup" aria-label={label}>
      {(Object.keys(kinds) as Kind[]).map((kind) => (
        <Radio
          key={kind}
          className="kind"
          name={label}
          size="xs"
          label={t(kinds[kind])}
          checked={kind === value}
          onChange={() => onChange(kind)}
        />
      ))}
    </Group>
  );
}

export function Hint({ children }: { children: ReactNode }) {
  return (
    <Text size="sm" c="dimmed" className="words">
      {children}
    </Text>
  );
}
