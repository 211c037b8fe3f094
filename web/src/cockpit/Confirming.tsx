import { Button, Group, Stack, Text } from "@mantine/core";
import { createContext, type ReactNode, useContext, useState } from "react";
import type { Schemas } from "../api/client";
import { useSubmission } from "../api/queries";
import { Arguments } from "../chat/ApprovalCard";
import { t } from "../language";
import { Dialog } from "../parts/controls";
import { Failure } from "../parts/Loaded";
import { Exact } from "./parts";
import type { Call } from "./queries";

type Proposal = {
  label: string;
  /** What it is about, which a call's arguments name only by an id. */
  subject?: string;
  /** If it goes to the gateway. */
  call?: Call;
  carryOut: () => Promise<unknown>;
};

const Propose = createContext<(proposal: Proposal) => void>(() => {});

export const usePropose = () => useContext(Propose);

/** The dialog is above the lists, so what it asks stays as it was when they change under it. */
export function Confirming({ link, children }: { link?: Schemas["LinkState"]; children: ReactNode }) {
  const [asked, setAsked] = useState<Proposal & { gateway: string; opener: HTMLElement }>();
  const gateway = link?.scenario ? `${t("Simulated gateway")} (${link.scenario})` : (link?.url ?? "");

  function close() {
    setAsked(undefined);
    asked?.opener.focus();
  }

  return (
    <Propose value={(proposal) => setAsked({ ...proposal, gateway, opener: document.activeElement as HTMLElement })}>
      {children}
      {asked && <Question {...asked} hasMoved={!!asked.call && asked.gateway !== gateway} onClose={close} />}
    </Propose>
  );
}

type QuestionProps = Proposal & { gateway: string; hasMoved: boolean; onClose: () => void };

function Question({ label, subject, call, carryOut, gateway, hasMoved, onClose }: QuestionProps) {
  const yes = useSubmission(() => carryOut().then(onClose), "cockpit", "chats");
  return (
    <Dialog title={t("Confirm: {what}", { what: label })} size="lg" onClose={() => yes.isPending || onClose()}>
      <Stack gap="xs">
        {subject && <Exact>{subject}</Exact>}
        {call && (
          <>
            <Text size="sm" className="words">
              {t("This sends {method} to {gateway}.", { method: call.method, gateway })}
            </Text>
            <Arguments values={call.params} />
            <Text size="xs" c="dimmed">
              {t("Your yes holds once, for this very call, and goes into the audit trail.")}
            </Text>
          </>
        )}
        <Failure cause={hasMoved ? t("The cockpit now watches another gateway. Cancel, and look again.") : yes.error} />
        <Group justify="end" gap="xs">
          <Button variant="default" disabled={yes.isPending} onClick={onClose} data-autofocus>
            {t("Cancel")}
          </Button>
          <Button disabled={hasMoved} loading={yes.isPending} onClick={() => yes.mutate()}>
            {t("Yes, do it")}
          </Button>
        </Group>
      </Stack>
    </Dialog>
  );
}
