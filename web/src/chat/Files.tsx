import { Button, Group } from "@mantine/core";
import { FileDown } from "lucide-react";
import { api } from "../api/client";
import { save } from "../api/files";
import { useAction } from "../api/queries";
import type { CardProps } from "./TurnView";

export function Files({ turn }: CardProps) {
  if (!turn.files.length) return null;
  return (
    <Group gap="xs">
      {turn.files.map((name) => (
        <SavedFile key={name} run_id={turn.id} name={name} />
      ))}
    </Group>
  );
}

export function SavedFile({ run_id, name }: { run_id: string; name: string }) {
  const download = useAction(() =>
    save(api.GET("/api/runs/{run_id}/files/{name}", { params: { path: { run_id, name } }, parseAs: "blob" }), name),
  );
  return (
    <Button
      variant="default"
      size="xs"
      justify="start"
      leftSection={<FileDown size={14} />}
      loading={download.isPending}
      onClick={() => download.mutate()}
    >
      {name}
    </Button>
  );
}
