import { Drawer } from "@mantine/core";
import { createContext, lazy, type ReactNode, Suspense, useContext, useState } from "react";
import type { Schemas } from "../api/client";
import { t } from "../language";

const Evidence = lazy(() => import("./Evidence"));

export type Cell = { row: number; column: string };
export type Subject = { figures: Schemas["FigureView"][]; place: number } | { resultId: string; cell?: Cell };

const Show = createContext<(subject: Subject) => void>(() => {});

/** Opens a figure or a result, from anywhere in a chat. */
export const useEvidence = () => useContext(Show);

export function EvidenceDrawer({ chatId, children }: { chatId: string; children: ReactNode }) {
  const [subject, setSubject] = useState<Subject | null>(null);
  return (
    <Show value={setSubject}>
      <div data-beside-evidence={subject !== null || undefined}>{children}</div>
      <Drawer
        opened={subject !== null}
        onClose={() => setSubject(null)}
        position="right"
        size={600}
        zIndex={250}
        title={t("Where it comes from")}
        overlayProps={{ backgroundOpacity: 0.08 }}
        closeButtonProps={{ "aria-label": t("Close") }}
      >
        <Suspense>{subject && <Evidence key={JSON.stringify(subject)} chatId={chatId} subject={subject} />}</Suspense>
      </Drawer>
    </Show>
  );
}
