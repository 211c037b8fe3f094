import { Group, Paper, Text, UnstyledButton } from "@mantine/core";
import { keepPreviousData, useQuery } from "@tanstack/react-query";
import { ArrowDown, ArrowUp, ChevronLeft, ChevronRight } from "lucide-react";
import { type ReactNode, useState } from "react";
import type { Schemas } from "../api/client";
import { t } from "../language";
import { IconButton } from "./controls";
import { Loaded } from "./Loaded";

const MOST_COLUMNS = 200;

export type Paging = { offset: number; limit: number; sort?: number; descending?: boolean };

type Props = {
  label: string;
  /** Names these rows in the cache. */
  source: unknown[];
  fetchPage: (paging: Paging, signal: AbortSignal) => Promise<Schemas["PageView"]>;
  pageSize?: number;
  /** Shows numbers unrounded, as source rows should be. */
  isExact?: boolean;
  marked?: { row: number; column: string | null };
  tools?: ReactNode;
};

/** Sorting and paging happen on the server, so they cover every row. */
export function Grid({ label, source, fetchPage, pageSize: limit = 10, isExact, marked, tools }: Props) {
  const [paging, setPaging] = useState<Paging>({ offset: Math.floor((marked?.row ?? 0) / limit) * limit, limit });
  const page = useQuery({
    queryKey: [...source, paging],
    queryFn: ({ signal }) => fetchPage(paging, signal),
    placeholderData: keepPreviousData,
    staleTime: 60_000,
  });

  function sortBy(sort: number) {
    const isAgain = paging.sort === sort;
    setPaging(isAgain && paging.descending ? { offset: 0, limit } : { offset: 0, limit, sort, descending: isAgain });
  }

  const Arrow = paging.descending ? ArrowDown : ArrowUp;
  const order = paging.descending ? "descending" : "ascending";
  return (
    <Loaded query={page} height={120}>
      {({ columns, rows, total }) => (
        <Paper withBorder style={{ overflow: "hidden" }}>
          <section className="grid" tabIndex={0} aria-label={label} aria-busy={page.isPlaceholderData}>
            <table>
              <thead>
                <tr>
                  {columns.slice(0, MOST_COLUMNS).map((column, at) => (
                    <th
                      key={at}
                      data-numeric={column.is_numeric || undefined}
                      aria-sort={paging.sort === at ? order : undefined}
                    >
                      <UnstyledButton onClick={() => sortBy(at)} title={column.type}>
                        {column.name} {paging.sort === at && <Arrow size={12} />}
                      </UnstyledButton>
                    </th>
                  ))}
                </tr>
              </thead>
              <tbody>
                {rows.map(({ place, cells }) => (
                  <tr key={place} data-marked={place === marked?.row || undefined}>
                    {cells.slice(0, MOST_COLUMNS).map((cell, at) => {
                      const isMarked = place === marked?.row && columns[at]?.name === marked.column;
                      return (
                        <td
                          key={at}
                          ref={isMarked ? reveal : undefined}
                          title={cell.exact ?? undefined}
                          data-numeric={columns[at]?.is_numeric || undefined}
                          data-marked={isMarked || undefined}
                          data-blank={cell.exact === null || undefined}
                          aria-current={isMarked || undefined}
                        >
                          {isExact ? cell.exact : aligned(cell.shown, columns[at]?.is_numeric, rows, at)}
                        </td>
                      );
                    })}
                  </tr>
                ))}
              </tbody>
            </table>
          </section>
          <Group justify="space-between" gap={4} px="sm" py={4} mih={36}>
            <Group gap={4}>
              <Text size="xs" c="dimmed">
                {total > limit
                  ? t("{first} to {last} of {total} rows", {
                      first: paging.offset + 1,
                      last: Math.min(paging.offset + limit, total),
                      total,
                    })
                  : t("{count} row(s)", { count: total })}
                {columns.length > MOST_COLUMNS && ` · ${t("the first {count} columns", { count: MOST_COLUMNS })}`}
              </Text>
              {total > limit && <Pager paging={paging} total={total} onChange={setPaging} />}
            </Group>
            <Group gap={2}>{tools}</Group>
          </Group>
        </Paper>
      )}
    </Loaded>
  );
}

function Pager({ paging, total, onChange }: { paging: Paging; total: number; onChange: (paging: Paging) => void }) {
  const { offset, limit } = paging;
  return (
    <>
      <IconButton
        label={t("Previous page")}
        icon={ChevronLeft}
        disabled={!offset}
        onClick={() => onChange({ ...paging, offset: offset - limit })}
      />
      <IconButton
        label={t("Next page")}
        icon={ChevronRight}
        disabled={offset + limit >= total}
        onClick={() => onChange({ ...paging, offset: offset + limit })}
      />
    </>
  );
}

/** Among amounts with cents, a whole one gets its zeros, so that the digits line up. */
function aligned(shown: string, isNumeric: boolean | undefined, rows: Schemas["RowView"][], column: number) {
  if (!isNumeric || !/^-?[\d,]+$/.test(shown)) return shown;
  return rows.some(({ cells }) => /\.\d\d$/.test(cells[column]?.shown ?? "")) ? `${shown}.00` : shown;
}

function reveal(cell: HTMLElement | null) {
  const grid = cell?.closest(".grid");
  if (cell && grid) grid.scrollLeft = cell.offsetLeft + cell.offsetWidth - grid.clientWidth;
}
