import { Checkbox, Stack, Switch } from "@mantine/core";
import { api, ofChat } from "../api/client";
import { useTicking } from "../api/queries";
import { Panel, type PanelProps } from "../chat/Panel";
import { t } from "../language";
import { useAccess } from "../shell/SignIn";
import { useAllowed, useRoster } from "./queries";

type Names = string[] | null;

export function AgentsPanel({ chat }: PanelProps) {
  const within = useAllowed(chat.project_id ?? "");
  const save = (agents: Names) =>
    api.PATCH("/api/sessions/{session_id}", { ...ofChat(chat.id), body: { modes: { agents } } });
  return (
    <Panel title={t("Agents")}>
      <Allowing stored={chat.modes.agents} within={within} save={save} />
    </Panel>
  );
}

export function ProjectAgents({ projectId }: { projectId: string }) {
  const stored = useAllowed(projectId);
  const save = (agents: Names) =>
    api.PUT("/api/projects/{project_id}/agents", { params: { path: { project_id: projectId } }, body: { agents } });
  return stored !== undefined && <Allowing stored={stored} save={save} />;
}

type Props = { stored: Names; within?: Names; save: (names: Names) => Promise<unknown> };

/** `within` is what a chat's project allows. A tick is saved at once. */
function Allowing({ stored, within, save }: Props) {
  const { read_only } = useAccess();
  const offered = useRoster().data?.agents.filter(({ name }) => !within || within.includes(name));
  const choose = useTicking(save, "agents", "chat");
  const chosen = choose.isPending ? choose.variables : stored;
  return (
    <>
      <Switch
        label={within ? t("All agents that its project allows") : t("All agents, new ones too")}
        disabled={read_only}
        checked={!chosen}
        onChange={(event) => choose.mutate(event.target.checked ? null : [])}
      />
      {chosen && (
        <Checkbox.Group aria-label={t("Agents")} value={chosen} onChange={choose.mutate}>
          <Stack gap={6}>
            {offered?.map(({ name }) => (
              <Checkbox key={name} value={name} label={name} className="words" disabled={read_only} />
            ))}
          </Stack>
        </Checkbox.Group>
      )}
    </>
  );
}
