import { Button, Menu, NativeSelect, Stack, Text } from "@mantine/core";
import { useQuery } from "@tanstack/react-query";
import { Download } from "lucide-react";
import { api, reply } from "../api/client";
import { save } from "../api/files";
import { useAction } from "../api/queries";
import { t } from "../language";
import { Frame } from "../notebook/Outputs";
import { Loaded } from "../parts/Loaded";

const KINDS = { pdf: "PDF", html: "HTML", docx: "Word", xlsx: "Excel", md: "Markdown", json: "JSON" } as const;

export type FetchFile = (kind: keyof typeof KINDS) => Promise<{ data?: Blob }>;

export function Export({ name, fetchFile, onlyHtml }: { name: string; fetchFile: FetchFile; onlyHtml?: boolean }) {
  const download = useAction((kind: keyof typeof KINDS) => save(fetchFile(kind), `${name}.${kind}`));
  return (
    <Menu position="bottom-end">
      <Menu.Target>
        <Button variant="default" leftSection={<Download size={16} />} loading={download.isPending}>
          {t("Export")}
        </Button>
      </Menu.Target>
      <Menu.Dropdown>
        {Object.entries(KINDS)
          .filter(([kind]) => !onlyHtml || kind === "html")
          .map(([kind, label]) => (
            <Menu.Item key={kind} onClick={() => download.mutate(kind as keyof typeof KINDS)}>
              {label}
            </Menu.Item>
          ))}
      </Menu.Dropdown>
    </Menu>
  );
}

export function Preview({ source, fetchFile }: { source: unknown[]; fetchFile: FetchFile }) {
  const page = useQuery({
    queryKey: source,
    queryFn: async () => (await reply(fetchFile("html"))).text(),
    refetchOnWindowFocus: false,
  });
  return (
    <Loaded query={page} height={400}>
      {(text) => <Frame page={text} height="78dvh" />}
    </Loaded>
  );
}

type ChoiceProps = {
  label: string;
  latest: number;
  value: number;
  onChange: (version: number) => void;
  canBeNone?: boolean;
};

export function VersionChoice({ label, latest, value, onChange, canBeNone }: ChoiceProps) {
  const versions = Array.from({ length: latest }, (_, at) => ({
    value: String(latest - at),
    label: t("Version {version}", { version: latest - at }),
  }));
  if (latest < 2) return null;
  return (
    <NativeSelect
      aria-label={label}
      value={String(value)}
      onChange={(event) => onChange(Number(event.target.value))}
      data={canBeNone ? [{ value: "0", label }, ...versions] : versions}
    />
  );
}

export function Difference({ report_id, old, now }: { report_id: string; old: number; now: number }) {
  const lines = useQuery({
    queryKey: ["reports", "difference", report_id, old, now],
    queryFn: () =>
      reply(
        api.GET("/api/reports/{report_id}/difference", { params: { path: { report_id }, query: { old, new: now } } }),
      ),
  });
  return (
    <Loaded query={lines}>
      {(found) => (
        <Stack component="section" aria-label={t("What differs")} gap={2}>
          {found.map((line, place) => (
            <Text
              key={place}
              component={line[0] === "+" ? "ins" : "del"}
              td="none"
              size="sm"
              px="xs"
              className="words"
              bg={line[0] === "+" ? "var(--good-wash)" : "var(--doubt-wash)"}
            >
              {line[0]} {line.slice(1).replace(/\\(.)| \[q\d+\]/g, "$1")}
            </Text>
          ))}
          {!found.length && (
            <Text size="sm" c="dimmed">
              {t("Their words and tables are the same.")}
            </Text>
          )}
        </Stack>
      )}
    </Loaded>
  );
}
