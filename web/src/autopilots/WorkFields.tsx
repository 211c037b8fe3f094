import { Anchor, Group, NativeSelect, Select, Stack, Text, Textarea } from "@mantine/core";
import { useDebouncedValue } from "@mantine/hooks";
import { keepPreviousData, useQuery } from "@tanstack/react-query";
import { useState } from "react";
import { Link } from "react-router";
import { useRoster } from "../agents/queries";
import { api, reply, type Schemas } from "../api/client";
import { useDatasets, useProjects } from "../api/queries";
import { DatasetChoice } from "../data/DatasetChoice";
import { t } from "../language";
import { relative } from "../language/formats";
import { Failure } from "../parts/Loaded";
import { isMine, useSkills } from "../skills/queries";
import { ParameterFields, useProcedure } from "../skills/Running";
import type { FieldProps } from "./draft";
import { Hint, Kinds } from "./fields";
import { useOriginal } from "./queries";

const FIELDS = { replay: ReplayFields, ask: PromptFields, skill: SkillFields };

export function WorkFields({ draft, change }: FieldProps) {
  const Fields = FIELDS[draft.work];
  return (
    <>
      <Kinds
        label={t("What it does")}
        kinds={{ replay: "Replay an answer or a report", ask: "Ask a question", skill: "Use a skill" }}
        value={draft.work}
        onChange={(work) => change({ work })}
      />
      <Fields draft={draft} change={change} />
    </>
  );
}

function ReplayFields({ draft, change }: FieldProps) {
  const [typed, type] = useState("");
  const original = useOriginal(draft.of);
  const title = original.data?.title ?? (original.error ? t("Its own copy of the original") : "");
  // Once one is chosen, its title fills the field, and is no search.
  const [search] = useDebouncedValue(typed === title ? "" : typed.slice(0, 200), 200);
  const found = useQuery({
    queryKey: ["replayable", "all", search],
    queryFn: () => reply(api.GET("/api/replayable", { params: { query: { search } } })),
    placeholderData: keepPreviousData,
  });
  const listed = new Map(found.data?.map((each) => [each.id, each]));
  const options = [...listed.values()].map((each) => ({ value: each.id, label: each.title }));
  if (title && !listed.has(draft.of)) options.push({ value: draft.of, label: title });
  return (
    <>
      <Hint>
        {t("Its queries run again on the data as it is then. That needs no model, and costs nothing.")}{" "}
        {t("A query for a fixed week keeps that week.")}
      </Hint>
      <Select
        label={t("Answer or report")}
        placeholder={t("Search your questions and reports")}
        required
        withAsterisk={false}
        searchable
        allowDeselect={false}
        data={options}
        filter={({ options }) => options}
        nothingFoundMessage={search ? t("Nothing has those words.") : t("Ask a question about your data first.")}
        renderOption={({ option }) => <Option title={option.label} about={listed.get(option.value)} />}
        value={draft.of || null}
        onChange={(of) => change({ of: of ?? "", figure: "" })}
        onSearchChange={type}
        onFocus={(event) => event.target.select()}
      />
      <Failure cause={found.error} />
    </>
  );
}

function Option({ title, about }: { title: string; about?: Schemas["Replayable"] }) {
  return (
    <Stack gap={0} miw={0}>
      <Text size="sm" truncate>
        {title}
      </Text>
      {about && (
        <Text size="xs" c="dimmed">
          {about.kind === "report" ? t("A report") : t("An answer")} · {relative(about.at)}
        </Text>
      )}
    </Stack>
  );
}

function PromptFields({ draft, change }: FieldProps) {
  const roster = useRoster().data;
  const agents = roster?.agents.filter(({ name }) => !roster.types.some((type) => type.name === name));
  const group = (title: string, kind: string, chosen: string | null, all: { name: string }[] = []) => ({
    group: title,
    items: withChosen(all, chosen).map((name) => ({ value: `${kind}:${name}`, label: name })),
  });
  function giveTo(value: string) {
    const name = value.slice(value.indexOf(":") + 1);
    change({ agent: value.startsWith("agent:") ? name : null, team: value.startsWith("team:") ? name : null });
  }
  return (
    <>
      <Hint>{t("The model answers anew each time. Whatever it would do outside waits for your approval.")}</Hint>
      <Textarea
        label={t("Question")}
        required
        withAsterisk={false}
        autosize
        minRows={3}
        maxRows={12}
        value={draft.prompt}
        onChange={(event) => change({ prompt: event.target.value })}
      />
      <Group grow align="start" gap="sm">
        <NativeSelect
          label={t("Who answers")}
          data={[
            { value: "", label: "Tallyclaw" },
            group(t("Teams"), "team", draft.team, roster?.teams),
            group(t("Agents"), "agent", draft.agent, agents),
          ]}
          value={draft.team ? `team:${draft.team}` : draft.agent ? `agent:${draft.agent}` : ""}
          onChange={(event) => giveTo(event.target.value)}
        />
        <ProjectField draft={draft} change={change} />
      </Group>
    </>
  );
}

/** One that was chosen and has since been deleted stays on view. */
const withChosen = (all: { name: string }[], chosen: string | null) => [
  ...new Set([...all.map(({ name }) => name), ...(chosen ? [chosen] : [])]),
];

function ProjectField({ draft, change }: FieldProps) {
  const projects = useProjects().data?.projects ?? [];
  if (!projects.length && !draft.project_id) return null;
  return (
    <NativeSelect
      label={t("Project")}
      data={[{ value: "", label: t("None") }, ...projects.map(({ id, name }) => ({ value: id, label: name }))]}
      value={draft.project_id ?? ""}
      onChange={(event) => change({ project_id: event.target.value || null })}
    />
  );
}

function SkillFields({ draft, change }: FieldProps) {
  const skills = useSkills().data?.skills.filter((each) => isMine(each) && !each.awaits_review);
  const parameters = useProcedure(draft.skill).data?.parameters;
  return (
    <>
      <Group grow align="start" gap="sm">
        <NativeSelect
          label={t("Skill")}
          required
          withAsterisk={false}
          data={[{ value: "", label: t("Choose a skill") }, ...withChosen(skills ?? [], draft.skill)]}
          value={draft.skill}
          onChange={(event) => change({ skill: event.target.value, arguments: {} })}
        />
        <ProjectField draft={draft} change={change} />
      </Group>
      {skills?.length === 0 && (
        <Anchor component={Link} to="/skills" size="sm">
          {t("Install or write a skill first.")}
        </Anchor>
      )}
      {draft.skill && <Hint>{skills?.find(({ name }) => name === draft.skill)?.description}</Hint>}
      {parameters && (
        <ParameterFields
          parameters={parameters}
          datasets={draft.datasets}
          given={draft.arguments}
          onChange={(given) => change({ arguments: given })}
        />
      )}
    </>
  );
}

/** `own` are those that it has already, which may be on no shelf. */
export function DataFields({ draft, change, own }: FieldProps & { own: Schemas["DatasetSummary"][] }) {
  const shelf = useDatasets().data?.datasets ?? [];
  const originals = useOriginal(draft.work === "replay" ? draft.of : "").data?.datasets ?? [];
  const offered = [...new Map([...shelf, ...own].map((each) => [each.id, each])).values()];
  const chosen = offered.filter(({ id }) => draft.datasets.includes(id));
  const read = chosen.length ? chosen : originals;
  const names = originals.map(({ title }) => title).join(", ");
  return (
    <>
      {draft.work === "replay" && (
        <Hint>
          {names
            ? t("With none ticked, it reads what the original read: {names}.", { names })
            : t("With none ticked, it reads what the original read.")}
        </Hint>
      )}
      {draft.work !== "replay" && (
        <Hint>
          {draft.project_id
            ? t("It reads its project's data, and what you tick.")
            : t("With none ticked, it reads every dataset that you have added.")}
        </Hint>
      )}
      <Stack gap="xs">
        <DatasetChoice datasets={offered} chosen={draft.datasets} onChange={(datasets) => change({ datasets })} />
      </Stack>
      {(!offered.length || (read.length > 0 && read.every(({ kind }) => kind === "upload"))) && (
        <Text size="sm" c="var(--doubt)" role="note">
          {t("An uploaded file is a copy, and never changes.")}{" "}
          <Anchor component={Link} to="/data" target="_blank" inherit underline="always">
            {t("Add a file by its path, a folder or a database.")}
          </Anchor>
        </Text>
      )}
    </>
  );
}
