import { Button, Code, Group } from "@mantine/core";
import { notifications } from "@mantine/notifications";
import { Copy } from "lucide-react";
import { Link } from "react-router";
import type { Schemas } from "../api/client";
import { report } from "../api/queries";
import { t } from "../language";
import { copy, IconButton } from "../parts/controls";
import { useAccess } from "../shell/SignIn";
import { usePropose } from "./Confirming";
import { confirmAndWrite, post, useAllowedCalls } from "./queries";
import { translated } from "./words";

type Action = Schemas["Action"];

// Alone, these would read as a hypothesis's state, the way out of a dialog, and a restart of one channel.
const CLEARER: Record<string, string> = { Open: "Open it", Cancel: "Cancel the task", Restart: "Restart the gateway" };
const worded = (label: string) => translated(CLEARER[label] ?? label);

export function Actions({ actions, subject }: { actions: Action[]; subject: string }) {
  return (
    actions.length > 0 && (
      <Group gap={6} className="actions">
        {actions.map((action, place) =>
          action.method || action.route ? (
            <Doing key={place} action={action} subject={subject} />
          ) : action.page ? (
            <PageLink key={place} label={action.label} to={action.page} />
          ) : (
            <Command key={place}>{action.command}</Command>
          ),
        )}
      </Group>
    )
  );
}

function Doing({ action: { label, method, route, params }, subject }: { action: Action; subject: string }) {
  const propose = usePropose();
  const { read_only } = useAccess();
  const allowed = useAllowedCalls().data?.find((each) => each.method === method);
  if (allowed && !allowed.is_write) {
    const address = new URLSearchParams({ method, params: JSON.stringify(params) });
    return <PageLink label={label} to={`/cockpit/admin?${address}`} />;
  }
  const what = worded(label);
  const call = method ? { method, params } : undefined;

  async function carryOut() {
    await (call ? confirmAndWrite(call) : post(route, params));
    notifications.show({ message: t("Done: {what}", { what }), autoClose: 2000, withCloseButton: false });
  }

  return (
    <Button
      size="compact-sm"
      variant="default"
      fw={500}
      disabled={read_only || !!allowed?.unavailable}
      title={allowed?.unavailable || undefined}
      onClick={() => propose({ label: what, subject, call, carryOut })}
    >
      {what}
    </Button>
  );
}

export function PageLink({ label, to }: { label: string; to: string }) {
  return (
    <Button component={Link} to={to} size="compact-sm" variant="default" fw={500}>
      {worded(label)}
    </Button>
  );
}

export function Command({ children }: { children: string }) {
  return (
    <Group gap={2} wrap="nowrap">
      <Code className="words">{children}</Code>
      <IconButton label={t("Copy the command")} icon={Copy} onClick={() => copy(children).catch(report)} />
    </Group>
  );
}
