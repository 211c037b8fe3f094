import { Button, Group, NativeSelect, Stack, Text, TextInput } from "@mantine/core";
import { useDebouncedValue } from "@mantine/hooks";
import { keepPreviousData, useQuery } from "@tanstack/react-query";
import { type LucideIcon, Pause, Play, Search, X } from "lucide-react";
import { type ReactNode, useRef, useState } from "react";
import { useSearchParams } from "react-router";
import { t } from "../language";
import { moment } from "../language/formats";
import { Empty, Failure, Loaded } from "../parts/Loaded";
import { clock } from "./words";

export type Filters = Record<string, string | undefined>;
/** One with no choices is set by a link, and can only be dropped. */
type Filter = {
  name: string;
  label: string;
  any?: string;
  choices?: [value: string, label: string][];
  named?: (value: string) => string | undefined;
};
type Entry = { id: number; at: number };

type Props<T> = {
  name: string;
  searchLabel: string;
  filters: Filter[];
  empty: [LucideIcon, string];
  fetchPage: (filters: Filters, before: number | undefined) => Promise<{ entries: T[]; hasOlder: boolean }>;
  summary: (entry: T) => ReactNode;
  detail: (entry: T) => ReactNode;
};

export const PAGE_SIZE = 50;

/** Rows by the page, newest first. The first page is live until it is held. Its filters are in the address. */
export function Feed<T extends Entry>({ name, searchLabel, filters, empty, fetchPage, summary, detail }: Props<T>) {
  const [address, setAddress] = useSearchParams();
  // The address changes too late for a field that is typed in.
  const [typed, setTyped] = useState(address.get("q") ?? "");
  const [q] = useDebouncedValue(typed.trim(), 200);
  const chosen: Filters = Object.fromEntries(filters.map(({ name }) => [name, address.get(name) || undefined]));
  const asked = { ...chosen, q: q || undefined };
  const [trail, setTrail] = useState({ of: "", cursors: [] as number[] });
  const cursors = trail.of === JSON.stringify(asked) ? trail.cursors : [];
  const go = (to: number[]) => setTrail({ of: JSON.stringify(asked), cursors: to });
  const before = cursors.at(-1);
  const page = useQuery({
    queryKey: ["cockpit", name, asked, before],
    queryFn: () => fetchPage(asked, before),
    refetchInterval: before === undefined && 1000,
    placeholderData: keepPreviousData,
    gcTime: 0,
  });
  const entries = page.data?.entries ?? [];
  const held = cursors.length ? cursors : [(entries[0]?.id ?? 0) + 1];
  const top = useRef<HTMLDivElement>(null);

  function turn(to: number[]) {
    go(to);
    top.current?.scrollIntoView();
  }

  function choose(name: string, value: string) {
    const next = Object.entries({ ...chosen, q: typed, [name]: value }).filter(([, each]) => each);
    setAddress(next as [string, string][], { replace: true });
  }

  return (
    <Stack gap="sm" ref={top}>
      <Group gap="xs">
        <TextInput
          type="search"
          flex="1 1 14rem"
          maxLength={200}
          aria-label={searchLabel}
          placeholder={searchLabel}
          leftSection={<Search size={14} />}
          value={typed}
          onChange={({ target: { value } }) => {
            setTyped(value);
            choose("q", value);
          }}
        />
        {filters.map(({ name, label, any = "", choices, named }) =>
          choices ? (
            <NativeSelect
              key={name}
              aria-label={label}
              value={chosen[name] ?? ""}
              onChange={(event) => choose(name, event.target.value)}
              data={[{ value: "", label: any }, ...choices.map(([value, label]) => ({ value, label }))]}
            />
          ) : (
            chosen[name] && (
              <Button
                key={name}
                variant="light"
                maw="100%"
                rightSection={<X size={14} />}
                title={t("Drop this filter")}
                onClick={() => choose(name, "")}
              >
                {label}: {named?.(chosen[name]) ?? chosen[name]}
              </Button>
            )
          ),
        )}
        {before === undefined ? (
          <Button variant="default" leftSection={<Pause size={14} />} onClick={() => go(held)}>
            {t("Live: hold it")}
          </Button>
        ) : (
          <Button leftSection={<Play size={14} />} onClick={() => go([])}>
            {t("Held: go live")}
          </Button>
        )}
      </Group>
      <Failure cause={page.data ? page.error : null} />
      <Loaded query={page} height={240}>
        {({ hasOlder }) =>
          entries.length ? (
            <>
              <ul className="rows feed" aria-label={name}>
                {entries.map((entry) => (
                  <Row
                    key={entry.id}
                    at={entry.at}
                    summary={summary(entry)}
                    detail={() => detail(entry)}
                    onOpen={() => go(held)}
                  />
                ))}
              </ul>
              {(hasOlder || cursors.length > 1) && (
                <Group justify="center" gap="xs">
                  <Button variant="default" disabled={cursors.length < 2} onClick={() => turn(cursors.slice(0, -1))}>
                    {t("Newer")}
                  </Button>
                  <Text size="sm" c="dimmed" role="status">
                    {t("Page {number}", { number: held.length })}
                  </Text>
                  <Button
                    variant="default"
                    disabled={!hasOlder}
                    onClick={() => page.isPlaceholderData || turn([...held, (entries.at(-1) as T).id])}
                  >
                    {t("Older")}
                  </Button>
                </Group>
              )}
            </>
          ) : (
            <Empty icon={empty[0]}>{Object.values(asked).some(Boolean) ? t("Nothing matches.") : empty[1]}</Empty>
          )
        }
      </Loaded>
    </Stack>
  );
}

type RowProps = { at: number; summary: ReactNode; detail: () => ReactNode; onOpen: () => void };

/** Opening one holds the feed, which would else carry it off while it is read. */
function Row({ at, summary, detail, onOpen }: RowProps) {
  const [isOpen, setOpen] = useState(false);
  return (
    <li>
      <details
        onToggle={({ currentTarget: { open } }) => {
          setOpen(open);
          if (open) onOpen();
        }}
      >
        <summary>
          <time title={moment(at)}>{clock(at)}</time>
          {summary}
        </summary>
        {isOpen && (
          <Stack gap="xs" px="sm" pb="sm">
            {detail()}
          </Stack>
        )}
      </details>
    </li>
  );
}
