import { Anchor, Button, FileButton, Group, Text } from "@mantine/core";
import { keepPreviousData, useQuery } from "@tanstack/react-query";
import { Download, Trash2, Undo2 } from "lucide-react";
import { useState } from "react";
import { useNavigate } from "react-router";
import { api, ofChat, reply } from "../api/client";
import { save } from "../api/files";
import { forget, useAction } from "../api/queries";
import { Panel, type PanelProps, progressOf } from "../chat/Panel";
import { t } from "../language";
import { bytes, moment } from "../language/formats";
import { Dialog, IconButton } from "../parts/controls";
import { Loaded } from "../parts/Loaded";
import { useAccess } from "../shell/SignIn";
import { Frame, Output } from "./Outputs";
import { notebookPath, ofFile } from "./places";

const AT_FIRST = 12;
const CHANGES_SHOWN = 5;
const LARGEST_PREVIEW = 10_000_000;
const LONGEST_TEXT = 200_000;
const FILE = "/api/sessions/{session_id}/workspace/file";

export function useWorkspace(chatId: string, progress = "") {
  return useQuery({
    queryKey: ["workspace", chatId, progress],
    queryFn: () => reply(api.GET("/api/sessions/{session_id}/workspace", ofChat(chatId))),
    placeholderData: keepPreviousData,
  });
}

export function WorkspacePanel({ chat }: PanelProps) {
  const navigate = useNavigate();
  const { files = [], changes = [] } = useWorkspace(chat.id, progressOf(chat)).data ?? {};
  const [shown, setShown] = useState(AT_FIRST);
  const [previewed, setPreviewed] = useState<string>();
  const { read_only } = useAccess();
  const download = useAction((path: string) =>
    save(api.GET(FILE, { ...ofFile(chat.id, path), parseAs: "blob" }), path.split("/").at(-1) as string),
  );
  const remove = useAction((path: string) => api.DELETE(FILE, ofFile(chat.id, path)), "workspace");
  const add = useAction(
    (file: File) => api.PUT(FILE, { ...ofFile(chat.id, file.name), body: "", bodySerializer: () => file }),
    "workspace",
  );
  const undo = useAction(
    (change_id: string) =>
      api.POST("/api/sessions/{session_id}/workspace/changes/{change_id}/undo", {
        params: { path: { session_id: chat.id, change_id } },
      }),
    "workspace",
    "notebook",
  );

  const publish = useAction(async (path: string) => {
    const receipt = await reply(
      api.POST("/api/sessions/{session_id}/artifacts", { ...ofChat(chat.id), body: { path } }),
    );
    forget("artifacts");
    navigate(`/published/${receipt.artifact_id}`);
  });

  function open(path: string, size: number) {
    if (path.endsWith(".ipynb")) navigate(notebookPath(chat.id, path));
    else if (size > LARGEST_PREVIEW) download.mutate(path);
    else setPreviewed(path);
  }

  return (
    <Panel title={t("Workspace")} empty={!files.length && t("Notebooks, and what code writes, are kept here.")}>
      {files.slice(0, shown).map(({ path, size }) => (
        <Group key={path} gap={0} wrap="nowrap" my={-4}>
          <Anchor
            component="button"
            size="sm"
            ta="left"
            flex={1}
            truncate
            title={`${path} · ${bytes(size)}`}
            onClick={() => open(path, size)}
          >
            {path}
          </Anchor>
          <IconButton
            label={t("Download {name}", { name: path })}
            icon={Download}
            onClick={() => download.mutate(path)}
          />
          {!read_only && (
            <IconButton label={t("Delete {name}", { name: path })} icon={Trash2} onClick={() => remove.mutate(path)} />
          )}
        </Group>
      ))}
      {files.length > shown && (
        <Anchor component="button" size="xs" ta="left" onClick={() => setShown(shown * 4)}>
          {t("Show more")}
        </Anchor>
      )}
      {!read_only && (
        <>
          {changes.slice(0, CHANGES_SHOWN).map(({ id, path, was_deleted, cause, at }) => (
            <Group key={id} gap={0} wrap="nowrap" my={-4}>
              <Text size="xs" c="dimmed" flex={1} truncate title={`${cause} · ${moment(at)}`}>
                {was_deleted ? t("Deleted: {name}", { name: path }) : t("Changed: {name}", { name: path })}
              </Text>
              <IconButton label={t("Undo")} icon={Undo2} onClick={() => undo.mutate(id)} />
            </Group>
          ))}
          <FileButton
            onChange={(file) => file && add.mutate(file)}
            inputProps={{ "aria-label": t("Add a notebook or a script") }}
          >
            {(props) => (
              <Anchor component="button" size="xs" ta="left" {...props}>
                {t("Add a notebook or a script")}
              </Anchor>
            )}
          </FileButton>
        </>
      )}
      {previewed && (
        <Dialog title={previewed} size="70rem" zIndex={300} onClose={() => setPreviewed(undefined)}>
          <Preview chatId={chat.id} path={previewed} />
          {!read_only && /\.html?$/i.test(previewed) && (
            <Button variant="default" mt="sm" loading={publish.isPending} onClick={() => publish.mutate(previewed)}>
              {t("Publish it, marked as unchecked")}
            </Button>
          )}
        </Dialog>
      )}
    </Panel>
  );
}

function Preview({ chatId, path }: { chatId: string; path: string }) {
  const type = /\.(png|jpe?g|gif|webp)$/i.exec(path)?.[1];
  const content = useQuery({
    queryKey: ["workspace", chatId, "file", path],
    queryFn: async () => {
      const file = await reply(api.GET(FILE, { ...ofFile(chatId, path), parseAs: "blob" }));
      return type ? asAddress(new Blob([file], { type: `image/${type}` })) : file.text();
    },
    gcTime: 0,
  });
  return (
    <Loaded query={content} height={240}>
      {(text) => {
        if (/\.(html?|svg)$/i.test(path)) return <Frame page={text} height="70dvh" />;
        if (text.includes("\0")) return <Text size="sm">{t("This is no text. Download it to open it.")}</Text>;
        const start = text.length > LONGEST_TEXT ? `${text.slice(0, LONGEST_TEXT)}\n…` : text;
        return <Output output={{ kind: type ? "picture" : "text", text: type ? text : start, rows: [], spec: {} }} />;
      }}
    </Loaded>
  );
}

function asAddress(picture: Blob): Promise<string> {
  return new Promise((resolve) => {
    const reader = new FileReader();
    reader.onload = () => resolve(reader.result as string);
    reader.readAsDataURL(picture);
  });
}
