import { Anchor, Badge, Button, Group, Stack, Text, Textarea, Title } from "@mantine/core";
import { getHotkeyHandler } from "@mantine/hooks";
import { useQuery } from "@tanstack/react-query";
import { FileSpreadsheet, Play, Table2 } from "lucide-react";
import { type ReactNode, useState } from "react";
import { api, ofChat, reply, type Schemas } from "../api/client";
import { useAction, useSubmission } from "../api/queries";
import { type Phrase, t } from "../language";
import { IconButton } from "../parts/controls";
import { Grid, type Paging } from "../parts/Grid";
import { Caution, Failure, Loaded } from "../parts/Loaded";
import { useAccess } from "../shell/SignIn";
import { STATUSES } from "./Answer";
import { type Cell, type Subject, useEvidence } from "./EvidenceDrawer";
import { ResultGrid, ResultNotes } from "./Results";

const FORMULAS: Record<string, Phrase> = {
  sum: "The sum of",
  difference: "The difference between",
  ratio: "The ratio of",
  share: "The first as a share of the second:",
  change: "The first as a change from the second:",
};

export default function Evidence({ chatId, subject }: { chatId: string; subject: Subject }) {
  if ("resultId" in subject) return <ResultEvidence chatId={chatId} {...subject} />;
  const figure = subject.figures[subject.place] as Schemas["FigureView"];
  const { result_id, row, column, status } = figure;
  return (
    <Stack>
      <Group gap="sm">
        <Text fz={28} fw={650}>
          {figure.text}
        </Text>
        <Badge size="lg" color={status === "unverified" ? "orange" : "tally"}>
          {t(STATUSES[status])}
        </Badge>
      </Group>
      {status === "unverified" && (
        <Caution>{t("{text} is unverified: {reason}.", { text: figure.text, reason: figure.reason })}</Caution>
      )}
      {figure.formula && <Formula figures={subject.figures} figure={figure} />}
      {status === "verified" && column === null && (
        <Text size="sm">{t("It is the number of rows in this result.")}</Text>
      )}
      {result_id && (
        <ResultEvidence
          chatId={chatId}
          resultId={result_id}
          cell={row === null || column === null ? undefined : { row, column }}
        />
      )}
    </Stack>
  );
}

function Formula({ figures, figure }: { figures: Schemas["FigureView"][]; figure: Schemas["FigureView"] }) {
  const show = useEvidence();
  return (
    <Group gap="xs">
      <Text size="sm">{t(FORMULAS[figure.formula as string] as Phrase)}</Text>
      {figure.operands.map((place) => (
        <Anchor key={place} component="button" size="sm" underline="always" onClick={() => show({ figures, place })}>
          {figures[place]?.text}
        </Anchor>
      ))}
    </Group>
  );
}

function useQueryRunner(chatId: string) {
  const show = useEvidence();
  return async (sql: string) => {
    const result = await reply(api.POST("/api/sessions/{session_id}/queries", { ...ofChat(chatId), body: { sql } }));
    show({ resultId: result.id });
  };
}

function ResultEvidence({ chatId, resultId, cell }: { chatId: string; resultId: string; cell?: Cell }) {
  const result = useQuery({
    queryKey: ["result", resultId, "about"],
    queryFn: () => reply(api.GET("/api/results/{result_id}", { params: { path: { result_id: resultId } } })),
    staleTime: Infinity,
  });
  return (
    <Loaded query={result} height={240}>
      {(data) => (
        <Stack>
          <Section title={data.name}>
            <ResultGrid result={data} marked={cell} />
            <ResultNotes result={data} />
          </Section>
          {data.language === "sql" ? (
            <Section title="SQL">
              <SqlEditor chatId={chatId} sql={data.sql} />
            </Section>
          ) : (
            <Python result={data} />
          )}
          <Section title={t("Sources")}>
            {data.reads.map((read) => (
              <Source key={read.name} read={read} />
            ))}
            {!data.reads.length && (
              <Caution>
                {data.language === "sql" ? t("This query reads no table.") : t("This code reads no table.")}
              </Caution>
            )}
          </Section>
          {cell && <RowsBehind chatId={chatId} resultId={resultId} cell={cell} />}
        </Stack>
      )}
    </Loaded>
  );
}

function Python({ result }: { result: Schemas["ResultView"] }) {
  return (
    <Section title="Python">
      <Text size="xs" c="dimmed">
        {t("The statements that it rests on. Unlike a query, they cannot be proved to use only the sources.")}
      </Text>
      <pre className="code">{result.steps.join("\n") || result.sql}</pre>
    </Section>
  );
}

function Section({ title, children }: { title: string; children: ReactNode }) {
  return (
    <Stack gap={6}>
      <Title order={3}>{title}</Title>
      {children}
    </Stack>
  );
}

function Source({ read }: { read: Schemas["ReadView"] }) {
  const show = useEvidence();
  const resultId = read.result_id;
  if (resultId) {
    return (
      <Anchor component="button" size="sm" ta="left" onClick={() => show({ resultId })}>
        {read.name}
      </Anchor>
    );
  }
  return (
    <Group gap={6} wrap="nowrap" title={read.origin}>
      <FileSpreadsheet size={16} />
      <Text size="sm" className="words">
        {read.file_name}{" "}
        <Text span inherit c="dimmed">
          {t("as {name}", { name: read.name })}
        </Text>
      </Text>
    </Group>
  );
}

function SqlEditor({ chatId, sql }: { chatId: string; sql: string }) {
  const [edited, setEdited] = useState(sql);
  const { read_only } = useAccess();
  const run = useSubmission(useQueryRunner(chatId), "made");
  return (
    <>
      <Textarea
        aria-label="SQL"
        autosize
        maxRows={16}
        spellCheck={false}
        readOnly={read_only}
        styles={{ input: { fontFamily: "var(--mantine-font-family-monospace)", fontSize: "0.8rem" } }}
        value={edited}
        onChange={(event) => setEdited(event.target.value)}
        onKeyDown={getHotkeyHandler([["mod+Enter", () => run.mutate(edited)]])}
      />
      <Failure cause={run.error} />
      {!read_only && (
        <Group justify="space-between">
          <Text size="xs" c="dimmed">
            {t("Edit it and run it: that makes a new result, with no model.")}
          </Text>
          <Button
            size="xs"
            variant={edited === sql ? "default" : "filled"}
            leftSection={<Play size={12} />}
            loading={run.isPending}
            onClick={() => run.mutate(edited)}
          >
            {t("Run")}
          </Button>
        </Group>
      )}
    </>
  );
}

function RowsBehind({ chatId, resultId, cell }: { chatId: string; resultId: string; cell: Cell }) {
  const behind = (paging: Paging, signal: AbortSignal) =>
    reply(
      api.GET("/api/results/{result_id}/behind", {
        params: { path: { result_id: resultId }, query: { ...cell, ...paging } },
        signal,
      }),
    );
  const source = ["behind", resultId, cell];
  const first = useQuery({ queryKey: source, queryFn: ({ signal }) => behind({ offset: 0, limit: 10 }, signal) });
  const keep = useAction(useQueryRunner(chatId), "made");
  const { read_only } = useAccess();
  return (
    <Loaded query={first}>
      {({ page, sql }) =>
        page && (
          <Section title={t("The rows behind it")}>
            <Grid
              label={t("The rows behind it")}
              source={source}
              isExact
              fetchPage={async (paging, signal) =>
                (paging.offset || paging.sort !== undefined ? (await behind(paging, signal)).page : null) ?? page
              }
              tools={
                !read_only && (
                  <IconButton
                    label={t("Open as a result")}
                    icon={Table2}
                    loading={keep.isPending}
                    onClick={() => keep.mutate(sql)}
                  />
                )
              }
            />
          </Section>
        )
      }
    </Loaded>
  );
}
