import { Button, Group, NumberInput, Stack, TextInput } from "@mantine/core";
import { useQuery } from "@tanstack/react-query";
import { type FormEvent, useState } from "react";
import { Link, Navigate, useLocation, useNavigate, useParams, useSearchParams } from "react-router";
import { api, ofChat, ofRun, reply } from "../api/client";
import { queries, useSubmission } from "../api/queries";
import { t } from "../language";
import { Failure, Loaded } from "../parts/Loaded";
import { Page } from "../parts/Page";
import { Section } from "../settings/form";
import { useAccess } from "../shell/SignIn";
import { blankDraft, type Draft, draftOf, type FieldProps, inputOf, nameFor } from "./draft";
import { type Autopilot, autopilotPath, ofAutopilot, useAutopilots, useOriginal } from "./queries";
import { ConditionFields, DeliveryFields } from "./TellingFields";
import { TriggerFields } from "./TriggerFields";
import { DataFields, WorkFields } from "./WorkFields";

/** By the entry in the browser's history, so that Back from another page finds the form as it was left. */
const unsaved = new Map<string, Draft>();

export default function FormPage() {
  const { id } = useParams();
  const [search] = useSearchParams();
  const [of, asked] = [search.get("replay") ?? "", search.get("ask")];
  if (useAccess().read_only) return <Navigate to="/autopilots" replace />;
  return (
    <Page title={id ? t("Edit the autopilot") : t("New autopilot")}>
      {id ? (
        <Editing key={id} id={id} />
      ) : asked ? (
        <AskingAnew key={asked} runId={asked} />
      ) : (
        <Form key={of} opened={{ ...blankDraft(), of }} />
      )}
    </Page>
  );
}

/** Never from the cache: saving what was fetched a while ago would undo an edit that was made since. */
function Editing({ id }: { id: string }) {
  const found = useQuery({
    queryKey: ["edited-autopilot", id],
    queryFn: () => reply(api.GET("/api/autopilots/{autopilot_id}", ofAutopilot(id))),
    gcTime: 0,
  });
  return (
    <Loaded query={found} height={400}>
      {(autopilot) => <Form opened={draftOf(autopilot)} own={autopilot.datasets} autopilot={autopilot} />}
    </Loaded>
  );
}

/** As it was asked in its chat. */
function AskingAnew({ runId }: { runId: string }) {
  const found = useQuery({
    queryKey: ["asked-anew", runId],
    queryFn: async () => {
      const { question, chat_id } = await reply(api.GET("/api/runs/{run_id}", ofRun(runId)));
      const params = { ...ofChat(chat_id).params, query: { messages: false } };
      const { datasets, project_id, modes } = await reply(api.GET("/api/sessions/{session_id}", { params }));
      const given = { agent: modes.agent ?? null, team: modes.team ?? null, datasets: datasets.map(({ id }) => id) };
      const opened: Draft = { ...blankDraft(), ...given, work: "ask", prompt: question, project_id };
      return { opened, own: datasets };
    },
    gcTime: 0,
  });
  return (
    <Loaded query={found} height={400}>
      {(start) => <Form {...start} />}
    </Loaded>
  );
}

type FormProps = { opened: Draft; own?: Autopilot["datasets"]; autopilot?: Autopilot };

function Form({ opened, own = [], autopilot }: FormProps) {
  const navigate = useNavigate();
  const { pathname, search, key } = useLocation();
  const visit = `${pathname}${search} ${key}`;
  const [draft, setDraft] = useState(unsaved.get(visit) ?? opened);
  const title = useOriginal(draft.work === "replay" ? draft.of : "").data?.title;
  const others = useAutopilots().data?.autopilots.filter(({ id }) => id !== autopilot?.id) ?? [];
  const subject = { replay: title ?? "", ask: draft.prompt, skill: draft.skill }[draft.work];
  const suggested = nameFor(
    subject,
    others.map(({ name }) => name),
  );
  const save = useSubmission(async () => {
    const body = inputOf({ ...draft, name: draft.name.trim() || suggested });
    const saved = await reply(
      autopilot
        ? api.PUT("/api/autopilots/{autopilot_id}", { ...ofAutopilot(autopilot.id), body })
        : api.POST("/api/autopilots", { body }),
    );
    unsaved.delete(visit);
    queries.setQueryData(["autopilots", "one", saved.id], saved);
    navigate(autopilotPath(saved.id), { replace: true });
  }, "autopilots");

  function change(changes: Partial<Draft>) {
    const changed = { ...(unsaved.get(visit) ?? opened), ...changes };
    unsaved.set(visit, changed);
    setDraft(changed);
    if (save.error) save.reset();
  }

  // A form's `action` would reset its fields, also after a refusal.
  function submit(event: FormEvent) {
    event.preventDefault();
    if (!save.isPending) save.mutate();
  }

  const fields = { draft, change };
  return (
    <form onSubmit={submit}>
      <Stack gap="xl">
        <Section title={t("What it does")}>
          <WorkFields {...fields} />
        </Section>
        <Section title={t("What it reads")}>
          <DataFields {...fields} own={own} />
        </Section>
        <Section title={t("When it runs")}>
          <TriggerFields {...fields} />
        </Section>
        <Section title={t("When it tells you")}>
          <ConditionFields {...fields} />
        </Section>
        <Section title={t("Where its news goes")}>
          <DeliveryFields {...fields} />
        </Section>
        <Section title={t("Name and limits")}>
          <TextInput
            label={t("Name")}
            placeholder={suggested}
            required={!suggested}
            withAsterisk={false}
            maxLength={80}
            value={draft.name}
            onChange={(event) => change({ name: event.target.value })}
          />
          <Limits {...fields} />
        </Section>
        <Stack gap="sm">
          <Failure cause={save.error} />
          <Group gap="xs">
            <Button type="submit" loading={save.isPending} disabled={lacksADay(draft) || draft.staleAfterHours === 0}>
              {autopilot ? t("Save") : t("Make the autopilot")}
            </Button>
            <Button variant="default" component={Link} to={autopilot ? autopilotPath(autopilot.id) : "/autopilots"}>
              {t("Cancel")}
            </Button>
          </Group>
        </Stack>
      </Stack>
    </form>
  );
}

const lacksADay = ({ trigger, timing }: Draft) =>
  trigger === "schedule" && timing.rhythm === "weekly" && !timing.weekdays.length;

function Limits({ draft, change }: FieldProps) {
  const usual = useAutopilots().data?.default_budget;
  const number = { flex: "1 1 16rem", allowNegative: false, hideControls: true };
  return (
    <Group align="start" gap="sm">
      <NumberInput
        {...number}
        label={t("Hours until unchanged data is stale")}
        placeholder={t("Automatic")}
        error={draft.staleAfterHours === 0 && t("Give more than 0, or leave it blank.")}
        value={draft.staleAfterHours}
        onChange={(staleAfterHours) => change({ staleAfterHours })}
      />
      {draft.work !== "replay" && (
        <NumberInput
          {...number}
          label={t("Most that one run may cost, in dollars")}
          placeholder={usual?.toString()}
          value={draft.budget}
          onChange={(budget) => change({ budget })}
        />
      )}
    </Group>
  );
}
