import {
  Button,
  Group,
  PasswordInput,
  SegmentedControl,
  SimpleGrid,
  Stack,
  Text,
  TextInput,
  UnstyledButton,
} from "@mantine/core";
import { useQuery } from "@tanstack/react-query";
import { useState } from "react";
import { api, reply, type Schemas } from "../api/client";
import { useAction, useSettings, useSubmission } from "../api/queries";
import { t } from "../language";
import { Caution, Failure, Loaded } from "../parts/Loaded";
import { Section, useSettingsForm } from "../settings/form";
import { useAccess } from "../shell/SignIn";
import { Command } from "./Actions";
import { Mark, When } from "./parts";
import type { TabProps } from "./queries";
import { LINK_STATES, translated } from "./words";

const URL = "openclaw_gateway_url";
const SECRETS = { Token: "openclaw_gateway_token", Password: "openclaw_gateway_password" } as const;

const change = (values: Schemas["SettingsChange"]["values"]) => api.PATCH("/api/settings", { body: { values } });

export function useSimulating() {
  const { read_only } = useAccess();
  const setting = useSettings().data?.settings.find((each) => each.name === "cockpit.simulate");
  const choosing = useAction((name: string | null) => change({ "cockpit.simulate": name }), "settings", "cockpit");
  return { choose: choosing.mutate, isLocked: read_only || !setting?.can_change };
}

export function GatewayTab({ picture: { link } }: TabProps) {
  const inForce = useSettings();
  return (
    <SimpleGrid cols={{ base: 1, lg: 2 }} spacing={40}>
      <Stack gap="xl">
        {link.state !== "off" && <State link={link} />}
        <Section title={t("Your OpenClaw gateway")}>
          <Text size="sm" c="dimmed">
            {t("Connect one, and its sessions, tasks, approvals and schedules show beside Tallyclaw's own.")}
          </Text>
          <Loaded query={inForce}>{({ settings }) => <Connecting settings={settings} />}</Loaded>
          <Text size="sm" c="dimmed">
            {t("For a gateway on another machine, use wss://, or open a tunnel and connect to ws://127.0.0.1:18789.")}
          </Text>
          <Command>ssh -N -L 18789:127.0.0.1:18789 HOST</Command>
        </Section>
      </Stack>
      <Scenarios chosen={link.scenario} />
    </SimpleGrid>
  );
}

function State({ link }: { link: Schemas["LinkState"] }) {
  const { state, url, version, scopes, problem, since, is_open_to_anyone, scenario } = link;
  const terms = [
    [t("Address"), scenario ? t("Simulated gateway") : url],
    [t("Version"), !scenario && version],
    [t("Granted scopes"), scopes.join(", ")],
    [t("Since"), since && <When key="since" at={since} />],
  ] as const;
  return (
    <Section title={t("Connection")}>
      <dl className="terms">
        <dt>{t("Status")}</dt>
        <dd>
          <Mark look={LINK_STATES[state]} />
        </dd>
        {terms.map(([term, value]) => value && [<dt key="term">{term}</dt>, <dd key="value">{value}</dd>])}
      </dl>
      <Failure cause={problem} />
      {is_open_to_anyone && (
        <Caution>{t("It asks for no token and no password, so whoever reaches it controls it.")}</Caution>
      )}
    </Section>
  );
}

function Connecting({ settings }: { settings: Schemas["SettingView"][] }) {
  const form = useSettingsForm(settings);
  const { isLocked } = useSimulating();
  const [kind, setKind] = useState<keyof typeof SECRETS>("Token");
  const [secret, setSecret] = useState("");
  const url = form.value<string>(URL) ?? "";
  const isSet = !!form.inForce(URL);
  const hasSecret = Object.values(SECRETS).some(form.inForce);
  const save = useSubmission(
    async (to: string | null) => {
      // The old secret goes with the old address: it was never meant for the new one.
      const keepsSecret = to === form.inForce(URL) && !secret;
      const secrets = Object.values(SECRETS)
        .filter((name) => !keepsSecret && !form.lock(name).disabled)
        .map((name) => [name, to && name === SECRETS[kind] ? secret : null]);
      await change({ [URL]: to, ...Object.fromEntries(secrets), ...(to && !isLocked && { "cockpit.simulate": null }) });
      setSecret("");
      form.forget(URL);
    },
    "settings",
    "cockpit",
  );
  const { disabled } = form.lock(URL);
  return (
    <Stack
      component="form"
      gap="sm"
      onSubmit={(event) => {
        event.preventDefault();
        save.mutate(url.trim());
      }}
    >
      <TextInput
        label={t("Address")}
        placeholder="ws://127.0.0.1:18789"
        value={url}
        onChange={(event) => form.set(URL, event.target.value)}
        {...form.lock(URL)}
      />
      <Group gap="xs" align="end">
        <PasswordInput
          flex="1 1 16rem"
          label={t(kind)}
          description={t("It is kept on the server, and never sent back to a browser.")}
          placeholder={hasSecret && url === form.inForce(URL) ? t("One is saved") : ""}
          autoComplete="off"
          value={secret}
          onChange={(event) => setSecret(event.target.value)}
          {...form.lock(SECRETS[kind])}
          {...(disabled && { disabled })}
        />
        <SegmentedControl
          aria-label={t("How the gateway lets you in")}
          disabled={disabled}
          value={kind}
          onChange={(value) => setKind(value as typeof kind)}
          data={(["Token", "Password"] as const).map((value) => ({ value, label: t(value) }))}
        />
      </Group>
      <Failure cause={save.error} />
      <Group gap="xs">
        <Button type="submit" disabled={disabled || !url.trim()} loading={save.isPending}>
          {t("Save and connect")}
        </Button>
        {isSet && (
          <Button variant="default" disabled={disabled} onClick={() => save.mutate(null)}>
            {t("Disconnect and forget it")}
          </Button>
        )}
      </Group>
    </Stack>
  );
}

function Scenarios({ chosen }: { chosen: string | null }) {
  const { choose, isLocked } = useSimulating();
  const scenarios = useQuery({ queryKey: ["scenarios"], queryFn: () => reply(api.GET("/api/admin/scenarios")) });
  return (
    <Section title={t("Simulated gateway")}>
      <Text size="sm" c="dimmed">
        {t(
          "To try the cockpit without OpenClaw. It takes the place of your gateway until you end it, and runs nothing.",
        )}
      </Text>
      <Loaded query={scenarios}>
        {(all) => (
          <Stack gap="xs">
            {all.map(({ name, description }) => (
              <UnstyledButton
                key={name}
                className="choice"
                aria-pressed={name === chosen}
                disabled={isLocked}
                onClick={() => choose(name === chosen ? null : name)}
              >
                <Text span display="block" size="sm" fw={600}>
                  {name}
                </Text>
                <Text span display="block" size="xs" c="dimmed">
                  {translated(description)}
                </Text>
              </UnstyledButton>
            ))}
          </Stack>
        )}
      </Loaded>
    </Section>
  );
}
