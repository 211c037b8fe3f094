import { Button, Group, Paper, Stack, Text, Textarea } from "@mantine/core";
import { getHotkeyHandler } from "@mantine/hooks";
import { useQuery } from "@tanstack/react-query";
import { ArrowDown, ArrowLeft, ArrowUp, Download, Pencil, Play, Plus, RotateCcw, Square, Trash2 } from "lucide-react";
import { useRef, useState } from "react";
import { Link, useParams, useSearchParams } from "react-router";
import { api, ofChat, reply, type Schemas } from "../api/client";
import { save } from "../api/files";
import { refresh, useAction } from "../api/queries";
import { Prose } from "../chat/Answer";
import { t } from "../language";
import { Advance, IconButton } from "../parts/controls";
import { Loaded } from "../parts/Loaded";
import { Page } from "../parts/Page";
import { ExperimentTable, useExperiments } from "../projects/Experiments";
import { SandboxLevel } from "../settings/CodeTab";
import { chatPath } from "../shell/ChatList";
import { useAccess } from "../shell/SignIn";
import { Output } from "./Outputs";
import { ofFile } from "./places";
import { useWorkspace } from "./WorkspacePanel";

const CELLS = "/api/sessions/{session_id}/notebook/cells";
const FIRST_CELL = "import tallyclaw_data\n\ntallyclaw_data.tables()";

export default function NotebookPage() {
  const chatId = useParams().id as string;
  const named = useSearchParams()[0].get("path");
  return (
    <Loaded query={useWorkspace(chatId)}>
      {({ notebook }) => <Notebook key={`${chatId}/${named}`} chatId={chatId} path={named ?? notebook} />}
    </Loaded>
  );
}

function useCells(session_id: string, path: string) {
  const [running, setRunning] = useState<number>();
  const stopper = useRef(new AbortController());
  const of = (number: number) => ({ params: { path: { session_id, number }, query: { path } } });
  // A cell is saved when it loses the focus, and the click that took the focus must wait for that.
  const last = useRef<Promise<unknown>>(Promise.resolve());
  const inTurn = <T,>(work: () => Promise<T>) => {
    const next = last.current.then(work);
    last.current = next.catch(() => {});
    return next;
  };
  const restart = () => api.DELETE("/api/sessions/{session_id}/kernel", ofChat(session_id));

  async function run(numbers: number[]) {
    const { signal } = stopper.current;
    try {
      for (const number of numbers) {
        setRunning(number);
        if ((await reply(api.POST(`${CELLS}/{number}/run`, { ...of(number), signal }))).failed) break;
        await refresh("notebook");
      }
    } catch (error) {
      if (!signal.aborted) throw error;
    } finally {
      setRunning(undefined);
    }
  }

  return {
    running,
    stop: () => {
      stopper.current.abort();
      stopper.current = new AbortController();
    },
    run: useAction((number: number) => inTurn(() => run([number])), "notebook", "experiments").mutate,
    runAll: useAction(
      (numbers: number[]) => inTurn(() => restart().then(() => run(numbers))),
      "notebook",
      "experiments",
    ).mutate,
    add: useAction(
      (body: Schemas["NewCell"]) => inTurn(() => api.POST(CELLS, { ...ofFile(session_id, path), body })),
      "notebook",
    ).mutate,
    change: useAction(
      ({ number, ...body }: { number: number } & Schemas["CellChange"]) =>
        inTurn(() => api.PATCH(`${CELLS}/{number}`, { ...of(number), body })),
      "notebook",
    ).mutate,
    remove: useAction((number: number) => inTurn(() => api.DELETE(`${CELLS}/{number}`, of(number))), "notebook").mutate,
  };
}

type Cells = ReturnType<typeof useCells>;

function Notebook({ chatId, path }: { chatId: string; path: string }) {
  const { read_only } = useAccess();
  const actions = useCells(chatId, path);
  const notebook = useQuery({
    queryKey: ["notebook", chatId, path],
    queryFn: () => reply(api.GET("/api/sessions/{session_id}/notebook", ofFile(chatId, path))),
  });
  const cells = notebook.data?.cells ?? [];
  const experiments = useExperiments(chatId).data;
  const exportChat = useAction(() =>
    save(api.GET("/api/sessions/{session_id}/export", { ...ofChat(chatId), parseAs: "blob" }), "notebook.zip"),
  );
  const small = { variant: "default", size: "xs" } as const;
  const buttons = (
    <>
      <Button {...small} component={Link} to={chatPath(chatId)} leftSection={<ArrowLeft size={14} />}>
        {t("To the chat")}
      </Button>
      <Button
        {...small}
        leftSection={<Download size={14} />}
        loading={exportChat.isPending}
        onClick={() => exportChat.mutate()}
      >
        {t("Export the chat for Jupyter")}
      </Button>
      {!read_only && (
        <Button
          {...small}
          leftSection={<RotateCcw size={14} />}
          disabled={!cells.length || !!actions.running}
          onClick={() => actions.runAll(cells.flatMap((cell, at) => (cell.is_code ? [at + 1] : [])))}
        >
          {t("Restart and run all")}
        </Button>
      )}
    </>
  );
  return (
    <Page title={path} actions={buttons}>
      <SandboxLevel />
      <Loaded query={notebook} height={200}>
        {() =>
          cells.map((cell, at) => (
            <Cell key={at} cell={cell} number={at + 1} isLast={at + 1 === cells.length} actions={actions} />
          ))
        }
      </Loaded>
      {!read_only && (
        <Group gap="xs">
          <Button
            {...small}
            leftSection={<Plus size={14} />}
            onClick={() => actions.add({ kind: "code", source: cells.length ? "" : FIRST_CELL })}
          >
            {t("Code")}
          </Button>
          <Button
            {...small}
            leftSection={<Plus size={14} />}
            onClick={() => actions.add({ kind: "markdown", source: "" })}
          >
            {t("Text")}
          </Button>
        </Group>
      )}
      {!!experiments?.experiments.length && <ExperimentTable {...experiments} />}
    </Page>
  );
}

function Cell({
  cell,
  number,
  isLast,
  actions,
}: {
  cell: Schemas["CellView"];
  number: number;
  isLast: boolean;
  actions: Cells;
}) {
  const { read_only } = useAccess();
  // What was typed holds only until the cell at this place is another, or has been saved.
  const [draft, setDraft] = useState<{ over: string; text: string }>();
  const text = draft?.over === cell.source ? draft.text : undefined;
  if (draft && text === undefined) setDraft(undefined);
  const isRunning = actions.running === number;
  const label = t("Cell {number}", { number });

  function keep() {
    if (text === cell.source) setDraft(undefined);
    else if (text !== undefined) actions.change({ number, source: text });
  }

  function run() {
    keep();
    if (cell.is_code) actions.run(number);
  }

  return (
    <Paper component="section" aria-label={label} withBorder p="xs">
      <Stack gap="xs">
        <Group gap={0}>
          <Text size="xs" c="dimmed" flex={1}>
            {label}
          </Text>
          {!read_only && (
            <>
              {!cell.is_code ? (
                <IconButton
                  label={t("Reword")}
                  icon={Pencil}
                  onClick={() => setDraft({ over: cell.source, text: cell.source })}
                />
              ) : isRunning ? (
                <IconButton label={t("Stop")} icon={Square} onClick={actions.stop} />
              ) : (
                <IconButton label={t("Run")} icon={Play} onClick={run} />
              )}
              <IconButton
                label={t("Move up")}
                icon={ArrowUp}
                disabled={number === 1}
                onClick={() => actions.change({ number, to: number - 1 })}
              />
              <IconButton
                label={t("Move down")}
                icon={ArrowDown}
                disabled={isLast}
                onClick={() => actions.change({ number, to: number + 1 })}
              />
              <IconButton label={t("Delete")} icon={Trash2} onClick={() => actions.remove(number)} />
            </>
          )}
        </Group>
        {cell.is_code || text !== undefined || !cell.source ? (
          <Textarea
            aria-label={label}
            autosize
            autoFocus={!cell.source || !cell.is_code}
            spellCheck={!cell.is_code}
            readOnly={read_only}
            styles={{ input: { fontFamily: "var(--mantine-font-family-monospace)", fontSize: "0.8rem" } }}
            value={text ?? cell.source}
            onChange={(event) => setDraft({ over: cell.source, text: event.target.value })}
            onBlur={keep}
            onKeyDown={getHotkeyHandler([
              ["shift+Enter", run],
              ["mod+Enter", run],
            ])}
          />
        ) : (
          <div className="answer">
            <Prose text={cell.source} />
          </div>
        )}
        {isRunning ? <Running /> : cell.outputs.map((output, place) => <Output key={place} output={output} />)}
      </Stack>
    </Paper>
  );
}

function Running() {
  const told = useQuery({
    queryKey: ["imports"],
    queryFn: () => reply(api.GET("/api/imports")),
    refetchInterval: 700,
    gcTime: 0,
  });
  const installing = told.data?.find(({ label }) => label.startsWith("Installing"));
  return <Advance label={installing?.label ?? t("Working")} done={0} total={null} />;
}
