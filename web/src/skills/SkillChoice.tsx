import { Checkbox, Stack, Switch } from "@mantine/core";
import { useQuery } from "@tanstack/react-query";
import { api, reply } from "../api/client";
import { useTicking } from "../api/queries";
import { Panel, type PanelProps, progressOf } from "../chat/Panel";
import { t } from "../language";
import { useAccess } from "../shell/SignIn";
import { useSkills } from "./queries";

type Holder = { holder: "chat" | "project"; holder_id: string };

function useChoice(path: Holder) {
  return useQuery({
    queryKey: ["skill-choices", path],
    queryFn: () => reply(api.GET("/api/skill-choices/{holder}/{holder_id}", { params: { path } })),
    enabled: !!path.holder_id,
  }).data?.names;
}

export function SkillsPanel({ chat }: PanelProps) {
  const within = useChoice({ holder: "project", holder_id: chat.project_id ?? "" });
  return (
    <Panel title={t("Skills")}>
      <SkillChoice holder="chat" holder_id={chat.id} within={within} progress={progressOf(chat)} />
    </Panel>
  );
}

/** `within` is what a chat's project allows. A tick is saved at once. */
export function SkillChoice({ within, progress, ...path }: Holder & { within?: string[] | null; progress?: string }) {
  const { read_only } = useAccess();
  const stored = useChoice(path);
  const offered = useSkills(progress).data?.skills.filter((each) => !each.awaits_review && isIn(within, each));
  const choose = useTicking(
    (names: string[] | null) =>
      api.PUT("/api/skill-choices/{holder}/{holder_id}", { params: { path }, body: { names } }),
    "skill-choices",
  );
  if (!offered || stored === undefined) return null;
  const chosen = choose.isPending ? choose.variables : stored;
  return (
    <>
      <Switch
        label={within ? t("All that its project allows") : t("All skills, new ones too")}
        disabled={read_only}
        checked={!chosen}
        onChange={(event) => choose.mutate(event.target.checked ? null : [])}
      />
      {chosen && (
        <Checkbox.Group
          aria-label={t("Skills")}
          value={offered.filter((each) => isIn(chosen, each)).map((each) => each.name)}
          onChange={choose.mutate}
        >
          <Stack gap={6}>
            {offered.map(({ name }) => (
              <Checkbox key={name} value={name} label={name} className="words" disabled={read_only} />
            ))}
          </Stack>
        </Checkbox.Group>
      )}
    </>
  );
}

/** A skill that takes another's place is allowed wherever that one was. */
function isIn(names: string[] | null | undefined, { name, replaces }: { name: string; replaces: string[] }) {
  return !names || [name, ...replaces].some((each) => names.includes(each));
}
