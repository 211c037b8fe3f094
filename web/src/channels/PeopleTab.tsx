import { Badge, Button, Group, NumberInput, Paper, SimpleGrid, Stack, Text } from "@mantine/core";
import { Users } from "lucide-react";
import { useState } from "react";
import { api, type Schemas } from "../api/client";
import { useAction, useDatasets } from "../api/queries";
import { type Phrase, t } from "../language";
import { moment } from "../language/formats";
import { Confirm, Dialog } from "../parts/controls";
import { Empty, Loaded } from "../parts/Loaded";
import { Saving, Section, useSettingsForm } from "../settings/form";
import { useAccess } from "../shell/SignIn";
import { type Member, type Settings, type TabProps, titleOf, useMembers } from "./queries";
import { Sharing } from "./Sharing";

const MEGABYTE = 1024 ** 2;
const ROLES: Record<Member["role"], Phrase> = { owner: "You", guest: "Guest", group: "Group" };

export function PeopleTab({ channels, settings }: TabProps) {
  const datasets = useDatasets();
  return (
    <Stack gap="xl">
      <Section title={t("Guests and groups")}>
        <Loaded query={useMembers()}>
          {(members) =>
            members.length ? (
              <Loaded query={datasets}>
                {({ datasets }) =>
                  members.map((member) => (
                    <Card
                      key={member.id}
                      member={member}
                      app={titleOf(channels, member.channel)}
                      shared={datasets.filter(({ id }) => member.shared.includes(id))}
                    />
                  ))
                }
              </Loaded>
            ) : (
              <Empty icon={Users}>{t("Nobody has joined yet. Connect a chat app, and invite someone.")}</Empty>
            )
          }
        </Loaded>
        {channels.map(({ name }) => (
          <Allowed key={name} setting={settings.find((each) => each.name === `${name}.allow`)} />
        ))}
      </Section>
      <Quotas settings={settings} />
    </Stack>
  );
}

/** They came in by no invitation, so the list would otherwise leave them out. */
function Allowed({ setting }: { setting?: Schemas["SettingView"] }) {
  const ids = (setting?.value ?? []) as string[];
  if (!setting || !ids.length) return null;
  return (
    <Text size="sm" c="dimmed" className="words">
      {t("The setting {name} also gives full access to: {ids}", { name: setting.name, ids: ids.join(", ") })}
    </Text>
  );
}

type CardProps = { member: Member; app?: string; shared: Schemas["DatasetSummary"][] };

function Card({ member, app, shared }: CardProps) {
  const { read_only } = useAccess();
  const [isErasing, setIsErasing] = useState(false);
  const [draft, setDraft] = useState<string[]>();
  const ofMember = { params: { path: { member_id: member.id } } };
  const change = useAction(
    (body: Schemas["MemberChange"]) => api.PATCH("/api/members/{member_id}", { ...ofMember, body }),
    "members",
  );
  const erase = useAction(() => api.DELETE("/api/members/{member_id}", ofMember), "members", "channel-runs");
  const name = member.name || member.address;
  const isOwner = member.role === "owner";
  const small = { variant: "default", size: "compact-sm", disabled: change.isPending };
  return (
    <Paper component="section" aria-label={name} withBorder p="sm">
      <Group gap="xs">
        <Stack gap={2} flex="1 1 16rem" miw={0}>
          <Group gap="xs" wrap="nowrap">
            <Text fw={600} truncate title={name}>
              {name}
            </Text>
            <Badge color={isOwner ? undefined : "gray"} flex="none">
              {t(ROLES[member.role])}
            </Badge>
            {member.is_revoked && (
              <Badge color="red" flex="none">
                {t("Revoked")}
              </Badge>
            )}
          </Group>
          <Text size="sm" className="words" c={member.is_revoked ? "dimmed" : undefined}>
            {access(member, shared)}
          </Text>
          <Text size="xs" c="dimmed" className="words">
            {app} · {member.address} · {t("joined {time}", { time: moment(member.joined_at) })}
          </Text>
        </Stack>
        {!read_only && (
          <Group gap="xs">
            {!isOwner && (
              <Button {...small} onClick={() => setDraft(shared.map(({ id }) => id))}>
                {t("Choose data")}
              </Button>
            )}
            <Button {...small} onClick={() => change.mutate({ is_revoked: !member.is_revoked })}>
              {member.is_revoked ? t("Restore") : t("Revoke")}
            </Button>
            {member.is_revoked && (
              <Button {...small} c="var(--mantine-color-error)" onClick={() => setIsErasing(true)}>
                {t("Erase")}
              </Button>
            )}
          </Group>
        )}
      </Group>
      {draft && (
        <Dialog title={<span className="words">{name}</span>} onClose={() => setDraft(undefined)}>
          <Stack>
            <Sharing chosen={draft} onChange={setDraft} />
            {member.role === "group" && <Text size="sm">{t("Everyone in the group reads the answers.")}</Text>}
            <Button
              loading={change.isPending}
              onClick={() => change.mutate({ shared: draft }, { onSuccess: () => setDraft(undefined) })}
            >
              {t("Save")}
            </Button>
          </Stack>
        </Dialog>
      )}
      {isErasing && (
        <Confirm
          title={t("Erase {name}", { name })}
          action={t("Erase")}
          onConfirm={() => erase.mutate()}
          onClose={() => setIsErasing(false)}
        >
          {isOwner
            ? t("It leaves this list. Your chats and files stay.")
            : t("Their chats and files are deleted for good. What was sent in the chat app stays there.")}
        </Confirm>
      )}
    </Paper>
  );
}

function access({ role, is_revoked }: Member, shared: CardProps["shared"]): string {
  const names = shared.map((each) => each.title).join(", ");
  if (role === "owner") return is_revoked ? t("Had full access") : t("Full access");
  if (!names) return t("None of your data is shared");
  return is_revoked ? t("Could see: {names}", { names }) : t("May see: {names}", { names });
}

function Quotas({ settings }: { settings: Settings }) {
  const form = useSettingsForm(settings);
  const quota = (name: string, unit = 1) => {
    const amount = form.value<number>(name);
    return {
      hideControls: true,
      allowNegative: false,
      allowDecimal: false,
      placeholder: t("default"),
      value: amount === null ? "" : Math.round(amount / unit),
      onValueChange: ({ floatValue }: { floatValue?: number }, { source }: { source: string }) =>
        source === "event" && form.set(name, floatValue === undefined ? null : floatValue * unit),
      ...form.lock(name),
    };
  };
  return (
    <Section title={t("Limits for each guest")}>
      <SimpleGrid cols={2}>
        <NumberInput label={t("Questions a day")} {...quota("guests.questions_per_day")} />
        <NumberInput label={t("Files, in MB")} {...quota("guests.storage", MEGABYTE)} />
      </SimpleGrid>
      <Saving form={form} />
    </Section>
  );
}
