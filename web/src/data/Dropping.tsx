import { FileButton, Group, Stack, Text, UnstyledButton } from "@mantine/core";
import { useWindowEvent } from "@mantine/hooks";
import { useQuery } from "@tanstack/react-query";
import { FileUp, X } from "lucide-react";
import { type ComponentProps, useState } from "react";
import { api, reply } from "../api/client";
import { refresh } from "../api/queries";
import { t } from "../language";
import { bytes } from "../language/formats";
import { Advance, IconButton } from "../parts/controls";
import { Failure } from "../parts/Loaded";
import { useAccess } from "../shell/SignIn";
import { isCells } from "./pasting";
import { upload, useUploads } from "./uploads";

type OnAdded = { onAdded: (datasetId: string) => unknown };

export function useUpload(onAdded: OnAdded["onAdded"]) {
  const { max_upload } = useAccess();
  return async (files: File[]) => {
    for (const file of files) {
      const tooLarge = t("{name} is larger than {limit}. Add it by its path, on the Data page.", {
        name: file.name,
        limit: bytes(max_upload),
      });
      const dataset = await upload(file, file.size > max_upload ? new Error(tooLarge) : undefined);
      if (dataset) await onAdded(dataset.id);
      refresh("datasets");
    }
  };
}

/** Takes files that are dropped on it, and files or cells that are pasted while it is on view. */
export function DropTarget({ onAdded, ...rest }: OnAdded & ComponentProps<"div">) {
  const add = useUpload(onAdded);
  const [isDropping, setDropping] = useState(false);
  const { read_only } = useAccess();

  useWindowEvent("paste", (event) => {
    const pasted = event.clipboardData;
    if (!pasted || read_only || (event.target as Element).closest?.("[role=dialog], input")) return;
    const text = pasted.getData("text/plain");
    // A spreadsheet also offers a picture of the cells, so text outranks files.
    const files = isCells(text, pasted.getData("text/html"))
      ? [new File([text], "pasted.tsv")]
      : text
        ? []
        : [...pasted.files];
    if (files.length) event.preventDefault();
    add(files);
  });

  return (
    // biome-ignore lint/a11y/noStaticElementInteractions: a button beside it does the same by keyboard
    <div
      {...rest}
      data-dropping={isDropping || undefined}
      onDragOver={(event) => {
        if (read_only || !event.dataTransfer.types.includes("Files")) return;
        event.preventDefault();
        setDropping(true);
      }}
      onDragLeave={() => setDropping(false)}
      onDrop={(event) => {
        if (!event.dataTransfer.files.length) return;
        event.preventDefault();
        setDropping(false);
        add([...event.dataTransfer.files]);
      }}
    />
  );
}

export function DropZone({ onAdded }: OnAdded) {
  return (
    <FileButton onChange={useUpload(onAdded)} multiple inputProps={{ "aria-label": t("Add a file") }}>
      {(props) => (
        <UnstyledButton className="drop" {...props}>
          <FileUp size={24} color="var(--good)" />
          <Text fw={500}>{t("Drop a file, paste cells, or click to choose")}</Text>
          <Text size="xs" c="dimmed">
            {t("CSV, Excel, PDF, Word, JSON, Parquet, SQLite and more, messy or not")}
          </Text>
        </UnstyledButton>
      )}
    </FileButton>
  );
}

export function Uploads() {
  const uploads = useUploads();
  const imports = useQuery({
    queryKey: ["imports"],
    queryFn: () => reply(api.GET("/api/imports")),
    enabled: uploads.some(({ file, sent }) => sent === file.size),
    refetchInterval: 500,
    gcTime: 0,
  }).data;
  if (!uploads.length) return null;
  return (
    <Stack gap="xs">
      {uploads.map(({ file, sent, error, dismiss }, place) => {
        const reading = imports?.find(({ label }) => label.endsWith(file.name)) ?? { done: 0, total: null };
        const progress =
          sent < file.size
            ? { label: t("Sending {name}", { name: file.name }), done: sent, total: file.size }
            : { ...reading, label: t("Reading {name}", { name: file.name }) };
        return (
          <Group key={place} wrap="nowrap" gap="xs">
            <Stack flex={1} miw={0}>
              {error ? <Failure cause={error} /> : <Advance {...progress} />}
            </Stack>
            <IconButton label={error ? t("Close") : t("Stop")} icon={X} onClick={dismiss} />
          </Group>
        );
      })}
    </Stack>
  );
}
