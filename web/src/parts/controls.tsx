import { ActionIcon, type ActionIconProps, Button, Group, Modal, Progress, Stack, Text, Tooltip } from "@mantine/core";
import { notifications } from "@mantine/notifications";
import type { LucideIcon } from "lucide-react";
import type { ComponentProps } from "react";
import type { Schemas } from "../api/client";
import { t } from "../language";
import { bytes } from "../language/formats";

type IconButtonProps = { label: string; icon: LucideIcon } & ActionIconProps &
  Omit<ComponentProps<"button">, "style" | "color">;

export function IconButton({ label, icon: Icon, ...rest }: IconButtonProps) {
  return (
    <Tooltip label={label}>
      <ActionIcon variant="subtle" color="gray" aria-label={label} {...rest}>
        <Icon size={16} />
      </ActionIcon>
    </Tooltip>
  );
}

export function Dialog(props: Omit<ComponentProps<typeof Modal>, "opened">) {
  return <Modal opened centered closeButtonProps={{ "aria-label": t("Close") }} {...props} />;
}

type ConfirmProps = { title: string; action: string; children: string; onConfirm: () => void; onClose: () => void };

export function Confirm({ title, action, children, onConfirm, onClose }: ConfirmProps) {
  return (
    <Dialog title={title} onClose={onClose}>
      <Text size="sm">{children}</Text>
      <Group justify="end" mt="md">
        <Button variant="default" onClick={onClose} data-autofocus>
          {t("Cancel")}
        </Button>
        <Button color="red" onClick={onConfirm}>
          {action}
        </Button>
      </Group>
    </Dialog>
  );
}

export function Advance({ label, done, total }: Schemas["ProgressView"]) {
  return (
    <Stack gap={4} flex={1} miw={0}>
      <Text size="sm" c="dimmed" truncate>
        {label} {total ? t("{done} of {total}", { done: bytes(done), total: bytes(total) }) : ""}
      </Text>
      <Progress value={total ? (100 * done) / total : 100} animated={!total} size="sm" aria-label={label} />
    </Stack>
  );
}

export async function copy(text: string) {
  if (!navigator.clipboard) throw new Error(t("A browser lets a page copy only over HTTPS or on this machine."));
  await navigator.clipboard.writeText(text);
  notifications.show({ message: t("Copied"), autoClose: 1500, withCloseButton: false });
}
