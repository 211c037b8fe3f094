import { Button, Group, Stack, Text, Title } from "@mantine/core";
import { type ReactNode, useState } from "react";
import { api, reply, type Schemas } from "../api/client";
import { queries, useSubmission } from "../api/queries";
import { t } from "../language";
import { Failure } from "../parts/Loaded";
import { useAccess } from "../shell/SignIn";

export type TabProps = { settings: Schemas["SettingView"][] };
type Changes = Schemas["SettingsChange"]["values"];

/** Fields show what is in force until they are edited. */
export function useSettingsForm(settings: TabProps["settings"]) {
  const [changes, setChanges] = useState<Changes>({});
  const { read_only } = useAccess();
  const find = (name: string) => settings.find((each) => each.name === name) as Schemas["SettingView"];
  const save = useSubmission(async () => {
    queries.setQueryData(["settings"], await reply(api.PATCH("/api/settings", { body: { values: changes } })));
    setChanges({});
  }, "settings");
  return {
    changes,
    save,
    inForce: (name: string) => find(name).value,
    value: <T,>(name: string) => (name in changes ? changes[name] : find(name).value) as T | null,
    set: (name: string, value: Changes[string]) =>
      setChanges((before) => ({ ...before, [name]: value === "" ? null : value })),
    forget: (...names: string[]) =>
      setChanges((before) => Object.fromEntries(Object.entries(before).filter(([name]) => !names.includes(name)))),
    /** For a field: it is locked, and says why, if the environment sets it. */
    lock: (name: string) => ({
      disabled: read_only || !find(name).can_change,
      ...(!find(name).can_change && {
        description: t("{variable} sets this, where the server was started.", { variable: find(name).variable }),
      }),
    }),
  };
}

export type Form = ReturnType<typeof useSettingsForm>;

export function Section({ title, children }: { title: string; children: ReactNode }) {
  return (
    <Stack gap="sm">
      <Title order={2}>{title}</Title>
      {children}
    </Stack>
  );
}

export function Saving({ form: { changes, save }, obstacle }: { form: Form; obstacle?: string | false }) {
  const isChanged = Object.keys(changes).length > 0;
  return (
    <>
      <Failure cause={save.error} />
      <Group>
        <Button disabled={!isChanged || !!obstacle} loading={save.isPending} onClick={() => save.mutate()}>
          {t("Save")}
        </Button>
        <Text size="sm" c="dimmed" role="status">
          {isChanged ? obstacle : save.isSuccess && t("Saved. It holds from the next question.")}
        </Text>
      </Group>
    </>
  );
}
