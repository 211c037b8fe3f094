import { Alert, Button, Group, NativeSelect, Radio, Stack, Text } from "@mantine/core";
import { useTimeout } from "@mantine/hooks";
import { Check, Copy } from "lucide-react";
import { useState } from "react";
import { api, reply, type Schemas } from "../api/client";
import { report, useSubmission } from "../api/queries";
import { type Phrase, t } from "../language";
import { moment } from "../language/formats";
import { copy, Dialog, IconButton } from "../parts/controls";
import { Caution, Failure } from "../parts/Loaded";
import { type Channel, ofChannel, useMembers } from "./queries";
import { Sharing } from "./Sharing";

type Wish = Required<Schemas["InvitationWish"]>;

const FOR_THE_OWNER: Wish = { role: "owner", shared: [], minutes: 10 };
const LIFETIMES: Record<number, Phrase> = { 10: "10 minutes", 60: "An hour", 1440: "A day", 10080: "A week" };

export function Inviting({ channel, onClose }: { channel: Channel; onClose: () => void }) {
  const [role, setRole] = useState("guest");
  const [shared, setShared] = useState<string[]>([]);
  const [minutes, setMinutes] = useState(60);
  const wish: Wish = role === "owner" ? FOR_THE_OWNER : { role: "guest", shared, minutes };
  const invite = useSubmission((body: Wish) =>
    reply(api.POST("/api/channels/{channel}/invitations", { ...ofChannel(channel), body })),
  );
  return (
    // The code is shown only once, so a stray click must not lose it.
    <Dialog title={t("An invitation to {name}", { name: channel.title })} onClose={onClose} closeOnClickOutside={false}>
      {invite.isSuccess ? (
        <Invitation channel={channel} wish={invite.variables} invitation={invite.data} />
      ) : (
        <Stack>
          <Radio.Group label={t("Who is it for?")} value={role} onChange={setRole}>
            <Group mt={6}>
              <Radio value="guest" label={t("A guest")} />
              <Radio value="owner" label={t("My own phone")} />
            </Group>
          </Radio.Group>
          {role === "owner" ? (
            <FullAccess />
          ) : (
            <>
              <Sharing chosen={shared} onChange={setShared} />
              <NativeSelect
                label={t("The invitation expires after")}
                description={t("Someone who has joined stays until you revoke them.")}
                data={Object.entries(LIFETIMES).map(([value, label]) => ({ value, label: t(label) }))}
                value={minutes}
                onChange={({ target }) => setMinutes(Number(target.value))}
              />
            </>
          )}
          <Failure cause={invite.error} />
          <Button loading={invite.isPending} onClick={() => invite.mutate(wish)}>
            {t("Make the invitation")}
          </Button>
        </Stack>
      )}
    </Dialog>
  );
}

function FullAccess() {
  return (
    <Caution>
      {t(
        "This gives full access. Whoever uses it acts as you: they see all your data and can approve anything. Show it to nobody. It expires in 10 minutes.",
      )}
    </Caution>
  );
}

type InvitationProps = { channel: Channel; wish: Wish; invitation: Schemas["Invitation"] };

function Invitation({ channel, wish, invitation }: InvitationProps) {
  const { code, link, link_has_code, picture, expires_at } = invitation;
  const [isExpired, setIsExpired] = useState(false);
  useTimeout(() => setIsExpired(true), wish.minutes * 60_000, { autoInvoke: true });
  const madeAt = expires_at - wish.minutes * 60;
  const joined = useMembers().data?.findLast(
    (each) => each.channel === channel.name && each.role === wish.role && each.joined_at > madeAt,
  );
  return (
    <Stack gap="sm">
      {joined && (
        <Alert p="sm" icon={<Check size={18} />} className="words">
          {t("{name} has joined.", { name: joined.name || joined.address })}
        </Alert>
      )}
      {isExpired ? (
        <Caution>{t("This invitation has expired. Make another.")}</Caution>
      ) : (
        <>
          {wish.role === "owner" && <FullAccess />}
          <img className="invitation" src={picture} alt={t("The invitation as a QR code")} />
          <Text size="sm">
            {link_has_code
              ? t(
                  "Scan it with the phone's camera, or open the link. Then press Start, or send the message it fills in.",
                )
              : t(
                  "Scan it with the phone's camera, or open the link. Then send this code to {account} in a private chat.",
                  {
                    account: channel.account,
                  },
                )}
          </Text>
          <ToCopy text={code} label={t("Copy the code")} isLarge />
          {link && <ToCopy text={link} label={t("Copy the link")} />}
          <Text size="xs" c="dimmed">
            {t("It lets one person in, until {time}. It is shown only now.", { time: moment(expires_at) })}
          </Text>
        </>
      )}
    </Stack>
  );
}

function ToCopy({ text, label, isLarge }: { text: string; label: string; isLarge?: boolean }) {
  return (
    <Group gap="xs" wrap="nowrap">
      <Text component="code" className="code" flex={1} px="sm" py={6} fz={isLarge ? "xl" : "xs"} ta="center">
        {text}
      </Text>
      <IconButton label={label} icon={Copy} onClick={() => copy(text).catch(report)} />
    </Group>
  );
}
