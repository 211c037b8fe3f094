import {
  Anchor,
  Autocomplete,
  Button,
  Group,
  Menu,
  NativeSelect,
  NumberInput,
  Paper,
  Text,
  TextInput,
} from "@mantine/core";
import { Folder, Inbox, MessageCircle, Plus, X } from "lucide-react";
import { Link } from "react-router";
import { t } from "../language";
import { IconButton } from "../parts/controls";
import type { Delivery, FieldProps } from "./draft";
import { Hint, Kinds } from "./fields";
import { useChatApps, useOriginal, usePaired } from "./queries";
import { amount, FORMATS } from "./words";

export function ConditionFields({ draft, change }: FieldProps) {
  return (
    <>
      <Kinds
        label={t("When it tells you")}
        kinds={{ always: "Each time", on_change: "When a figure changes", threshold: "When a figure crosses a line" }}
        value={draft.condition}
        onChange={(condition) => change({ condition })}
      />
      {draft.condition === "threshold" && <ThresholdFields draft={draft} change={change} />}
      {draft.condition !== "always" && (
        <Hint>{t("A failure, and data that is missing, stale or of another shape, is always told.")}</Hint>
      )}
    </>
  );
}

function ThresholdFields({ draft, change }: FieldProps) {
  const figures = useOriginal(draft.work === "replay" ? draft.of : "").data?.figures ?? [];
  const [only, second] = figures;
  const chosen = figures.find(({ label }) => label === draft.figure) ?? (draft.figure || second ? undefined : only);
  return (
    <Group align="start" gap="sm">
      <Autocomplete
        label={t("Figure")}
        flex="2 1 16rem"
        placeholder={second ? t("Choose a figure") : (only?.label ?? t("Words of its label, if there are several"))}
        description={
          chosen
            ? t("It was {value} in the original.", { value: amount(chosen.value) })
            : t("A column's name alone watches each of its rows.")
        }
        inputWrapperOrder={["label", "input", "description"]}
        required={!!second}
        withAsterisk={false}
        data={figures.map(({ label }) => label)}
        limit={100}
        {...(chosen && { filter: ({ options }) => options })}
        value={draft.figure}
        onChange={(figure) => change({ figure })}
      />
      <NativeSelect
        label={t("Direction")}
        flex="1 1 8rem"
        data={[
          { value: "above", label: t("Rises above") },
          { value: "below", label: t("Falls below") },
        ]}
        value={draft.direction}
        onChange={(event) => change({ direction: event.target.value as typeof draft.direction })}
      />
      <NumberInput
        label={t("Value")}
        flex="1 1 8rem"
        required
        withAsterisk={false}
        hideControls
        thousandSeparator
        value={draft.value}
        onChange={(value) => change({ value })}
      />
    </Group>
  );
}

const ICONS = { console: Inbox, channel: MessageCircle, folder: Folder };

export function DeliveryFields({ draft: { deliveries }, change }: FieldProps) {
  const apps = useChatApps().filter(({ state }) => state !== "off");
  const add = (delivery: Delivery) => () => change({ deliveries: [...deliveries, delivery] });
  return (
    <>
      {deliveries.map((delivery, at) => (
        <Place
          key={at}
          delivery={delivery}
          onChange={(changed) => change({ deliveries: deliveries.with(at, changed) })}
          onRemove={deliveries.length > 1 ? () => change({ deliveries: deliveries.toSpliced(at, 1) }) : undefined}
        />
      ))}
      <Group gap="sm">
        <Menu position="bottom-start">
          <Menu.Target>
            <Button variant="default" size="compact-sm" leftSection={<Plus size={14} />}>
              {t("Add a place")}
            </Button>
          </Menu.Target>
          <Menu.Dropdown>
            {deliveries.every(({ kind }) => kind !== "console") && (
              <Menu.Item leftSection={<Inbox size={14} />} onClick={add({ kind: "console" })}>
                {t("This console")}
              </Menu.Item>
            )}
            {apps.map(({ name, title }) => (
              <Menu.Item
                key={name}
                leftSection={<MessageCircle size={14} />}
                onClick={add({ kind: "channel", channel: name, room: "", thread: "" })}
              >
                {title}
              </Menu.Item>
            ))}
            <Menu.Item leftSection={<Folder size={14} />} onClick={add({ kind: "folder", path: "", format: "html" })}>
              {t("A folder")}
            </Menu.Item>
          </Menu.Dropdown>
        </Menu>
        {!apps.length && (
          <Anchor component={Link} to="/channels" target="_blank" size="sm">
            {t("Connect a chat app to get it on your phone")}
          </Anchor>
        )}
      </Group>
    </>
  );
}

type PlaceProps<Kind = Delivery> = { delivery: Kind; onChange: (delivery: Delivery) => void };

function Place({ delivery, onChange, onRemove }: PlaceProps & { onRemove?: () => void }) {
  const Icon = ICONS[delivery.kind];
  const apps = useChatApps();
  const title =
    delivery.kind === "channel"
      ? (apps.find(({ name }) => name === delivery.channel)?.title ?? delivery.channel)
      : t(delivery.kind === "folder" ? "A folder" : "This console");
  return (
    <Paper withBorder px="sm" py={6} role="group" aria-label={title}>
      <Group gap="xs" mih={28}>
        <Icon size={16} />
        <Text size="sm" fw={600} flex={1}>
          {title}
        </Text>
        {onRemove && <IconButton label={t("Remove")} icon={X} onClick={onRemove} />}
      </Group>
      {delivery.kind === "channel" && <RoomField delivery={delivery} onChange={onChange} />}
      {delivery.kind === "folder" && (
        <Group gap="sm" align="start" mb={6}>
          <TextInput
            label={t("Its full path, on the server's machine")}
            flex="3 1 16rem"
            required
            withAsterisk={false}
            autoFocus={!delivery.path}
            value={delivery.path}
            onChange={(event) => onChange({ ...delivery, path: event.target.value })}
          />
          <NativeSelect
            label={t("Format")}
            flex="1 1 8rem"
            data={Object.entries(FORMATS).map(([value, label]) => ({ value, label }))}
            value={delivery.format}
            onChange={(event) => onChange({ ...delivery, format: event.target.value as typeof delivery.format })}
          />
        </Group>
      )}
    </Paper>
  );
}

function RoomField({ delivery, onChange }: PlaceProps<Extract<Delivery, { kind: "channel" }>>) {
  const groups = usePaired().filter(
    (each) => each.channel === delivery.channel && each.role === "group" && !each.is_revoked,
  );
  const rooms = new Map([
    [delivery.room, delivery.room],
    ...groups.map(({ address, name }) => [address, name || address] as const),
    ["", t("Your private chat with the bot")],
  ]);
  return (
    <NativeSelect
      label={t("Where")}
      description={delivery.room && t("Everyone there will see the figures.")}
      inputWrapperOrder={["label", "input", "description"]}
      mb={6}
      data={[...rooms].map(([value, label]) => ({ value, label })).sort((a, b) => +!!a.value - +!!b.value)}
      value={delivery.room}
      onChange={(event) => onChange({ ...delivery, room: event.target.value, thread: "" })}
    />
  );
}
