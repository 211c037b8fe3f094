import { Anchor, Button, Group, NativeSelect, NavLink, Stack, Text, Textarea, Title } from "@mantine/core";
import { Copy, Unplug } from "lucide-react";
import { useEffect, useState } from "react";
import { Link, useSearchParams } from "react-router";
import type { Schemas } from "../api/client";
import { report, useSubmission } from "../api/queries";
import { t } from "../language";
import { copy, IconButton } from "../parts/controls";
import { Caution, Empty, Failure, Loaded } from "../parts/Loaded";
import { usePropose } from "./Confirming";
import { Json, Mark } from "./parts";
import { type Call, confirmAndWrite, read, type TabProps, useAllowedCalls } from "./queries";

type Allowed = Schemas["AdminCall"];

export function AdminTab({ picture: { link } }: TabProps) {
  const calls = useAllowedCalls();
  if (link.state === "off") {
    return (
      <Empty icon={Unplug}>
        {t("These calls go to an OpenClaw gateway, and none is connected.")}{" "}
        <Anchor component={Link} to="/cockpit/gateway" inherit underline="always">
          {t("Connect one, or try a simulated one")}
        </Anchor>
      </Empty>
    );
  }
  return (
    <Loaded query={calls} height={240}>
      {(all) => <Calls calls={all} />}
    </Loaded>
  );
}

function Calls({ calls }: { calls: Allowed[] }) {
  const [address, setAddress] = useSearchParams();
  const named = calls.find((each) => each.method === address.get("method"));
  const chosen = named ?? (calls[0] as Allowed);
  const groups = [false, true].map((isWrite) => ({
    group: t(isWrite ? "Calls that act" : "Calls that read"),
    items: calls.filter((each) => each.is_write === isWrite).map((each) => each.method),
  }));
  return (
    <div className="admin">
      <NativeSelect
        hiddenFrom="md"
        label={t("Call")}
        data={groups}
        value={chosen.method}
        onChange={(event) => setAddress({ method: event.target.value })}
      />
      <Stack component="nav" aria-label={t("Allowed calls")} gap="sm" visibleFrom="md">
        {groups.map(({ group, items }) => (
          <div key={group}>
            <Text size="xs" c="dimmed" px="sm" mb={4}>
              {group}
            </Text>
            {items.map((method) => (
              <NavLink
                key={method}
                component={Link}
                to={`?${new URLSearchParams({ method })}`}
                label={<code>{method}</code>}
                aria-current={method === chosen.method ? "page" : undefined}
                py={2}
                bdrs="md"
              />
            ))}
          </div>
        ))}
      </Stack>
      <CallForm key={address.toString()} call={chosen} given={named && address.get("params")} />
    </div>
  );
}

function parsed(text: string): Call["params"] | string {
  try {
    const value = JSON.parse(text.trim() || "{}");
    return value?.constructor === Object ? value : t("Write an object, in braces.");
  } catch (error) {
    return (error as SyntaxError).message;
  }
}

function CallForm({ call, given }: { call: Allowed; given?: string | null }) {
  const { method, description, example, is_write, unavailable } = call;
  const propose = usePropose();
  const [text, setText] = useState(given ?? JSON.stringify(example, null, 2));
  const [fault, setFault] = useState("");
  const [answer, setAnswer] = useState<Schemas["AdminAnswer"]>();
  const reading = useSubmission(async (params: Call["params"]) => setAnswer(await read({ method, params })));

  function send() {
    const params = parsed(text);
    setAnswer(undefined);
    if (typeof params === "string") setFault(params);
    else if (is_write) {
      const call = { method, params };
      propose({ label: method, call, carryOut: () => confirmAndWrite(call).then(setAnswer) });
    } else reading.mutate(params);
  }

  // A link to a read shows its answer.
  useEffect(() => {
    if (given && !is_write && !unavailable) send();
  }, []);

  return (
    <Stack component="section" aria-label={method} gap="sm" miw={0}>
      <Group gap="xs">
        <Title order={2} ff="monospace">
          {method}
        </Title>
        <Mark look={is_write ? { label: "Asks you first", color: "orange" } : { label: "Only reads", color: "gray" }} />
      </Group>
      <Text size="sm">{description}</Text>
      {unavailable && <Caution>{unavailable}</Caution>}
      <Textarea
        label={t("Its arguments, as JSON")}
        classNames={{ input: "editor" }}
        autosize
        minRows={3}
        maxRows={16}
        spellCheck={false}
        value={text}
        error={fault}
        onChange={(event) => {
          setText(event.target.value);
          setFault("");
        }}
        onKeyDown={(event) => event.key === "Enter" && (event.ctrlKey || event.metaKey) && !unavailable && send()}
      />
      <Group>
        <Button disabled={!!unavailable} loading={reading.isPending} onClick={send}>
          {t(is_write ? "Review and send" : "Send")}
        </Button>
        <Text size="sm" c="dimmed" role="status">
          {answer &&
            t(
              answer.is_simulated
                ? "The simulated gateway answered in {count} ms"
                : "The gateway answered in {count} ms",
              {
                count: Math.round(answer.milliseconds),
              },
            )}
        </Text>
        {answer && (
          <IconButton
            label={t("Copy the answer")}
            icon={Copy}
            ml="auto"
            onClick={() => copy(JSON.stringify(answer.result, null, 2)).catch(report)}
          />
        )}
      </Group>
      <Failure cause={reading.error} />
      {answer && <Json label={t("The gateway's answer")} value={answer.result} />}
    </Stack>
  );
}
