import { Paper } from "@mantine/core";
import type { ReactNode } from "react";

export function Listing({ label, headings, rows }: { label: string; headings: string[]; rows: ReactNode[][] }) {
  return (
    <Paper withBorder style={{ overflow: "hidden" }}>
      <section className="grid" tabIndex={0} aria-label={label}>
        <table>
          <thead>
            <tr>{headings.map((heading, at) => (heading ? <th key={at}>{heading}</th> : <td key={at} />))}</tr>
          </thead>
          <tbody>
            {rows.map((cells, row) => (
              <tr key={row}>
                {cells.map((cell, at) => (
                  <td key={at} title={typeof cell === "string" ? cell : undefined}>
                    {cell}
                  </td>
                ))}
              </tr>
            ))}
          </tbody>
        </table>
      </section>
    </Paper>
  );
}
