import { Anchor, Button, Group, NativeSelect, Stack, Text, TextInput } from "@mantine/core";
import { useDisclosure } from "@mantine/hooks";
import { CalendarClock, RefreshCw } from "lucide-react";
import { useState } from "react";
import { Link, useNavigate, useParams } from "react-router";
import { api, Refusal, reply, type Schemas } from "../api/client";
import { forget, useAction, useDatasets, useSubmission } from "../api/queries";
import { replayPath } from "../autopilots/queries";
import { DropTarget, DropZone, Uploads } from "../data/Dropping";
import { language, t } from "../language";
import { Dialog } from "../parts/controls";
import { Listing } from "../parts/Listing";
import { Caution, Failure, Loaded } from "../parts/Loaded";
import { Page } from "../parts/Page";
import { chatPath } from "../shell/ChatList";
import { useAccess } from "../shell/SignIn";
import { Difference, Export, type FetchFile, Preview, VersionChoice } from "./parts";
import { ofReport, useDraft, useReview } from "./queries";
import { Review } from "./Review";

export default function ReportPage() {
  const { id = "" } = useParams();
  const found = useDraft(id);
  if (found.error instanceof Refusal && found.error.status === 404) {
    return (
      <div className="column">
        <Caution>{t("There is no such report.")}</Caution>
      </div>
    );
  }
  return <Loaded query={found}>{(draft) => <Draft key={id} draft={draft} />}</Loaded>;
}

function Draft({ draft: { report_id, chat_id, title, version: latest } }: { draft: Schemas["DraftView"] }) {
  const navigate = useNavigate();
  const { read_only } = useAccess();
  const [chosen, choose] = useState(0);
  const [compared, compare] = useState(0);
  const [isReplaying, replaying] = useDisclosure();
  const version = chosen || latest;
  const review = useReview(chat_id, report_id).data;
  const fetchFile: FetchFile = (kind) =>
    api.GET("/api/reports/{report_id}/file", {
      params: { path: { report_id }, query: { kind, version } },
      parseAs: "blob",
    });
  const publish = useAction(async () => {
    await api.POST("/api/reports/{report_id}/publication", { params: { path: { report_id }, query: { version } } });
    forget("artifacts");
    navigate(`/published/${report_id}`);
  }, "review");
  const note = useAction(
    (form: FormData) =>
      api.POST("/api/reports/{report_id}/notes", { ...ofReport(report_id), body: { text: String(form.get("text")) } }),
    "reports",
    "review",
  );
  const actions = (
    <>
      <VersionChoice
        label={t("Version")}
        latest={latest}
        value={version}
        onChange={(picked) => choose(picked === latest ? 0 : picked)}
      />
      <VersionChoice label={t("Compare with")} latest={latest} value={compared} onChange={compare} canBeNone />
      <Export name={title} fetchFile={fetchFile} />
      {!read_only && (
        <>
          <Button variant="default" leftSection={<RefreshCw size={16} />} onClick={replaying.open}>
            {t("Replay on new data")}
          </Button>
          <Button
            variant="default"
            leftSection={<CalendarClock size={16} />}
            component={Link}
            to={replayPath(report_id)}
          >
            {t("Schedule")}
          </Button>
          <Button
            disabled={!review?.is_passed || version !== latest}
            loading={publish.isPending}
            onClick={() => publish.mutate()}
          >
            {t("Publish")}
          </Button>
        </>
      )}
    </>
  );
  return (
    <Page title={title} actions={actions} isWide>
      {version === latest && <Review chatId={chat_id} subject={report_id} />}
      {compared > 0 && <Difference report_id={report_id} old={compared} now={version} />}
      <Preview
        source={["draft", report_id, version, review?.is_passed, review?.resolved.length]}
        fetchFile={fetchFile}
      />
      {!read_only && (
        <form action={note.mutate}>
          <Group align="end">
            <TextInput name="text" label={t("Add a dated note")} required flex={1} />
            <Button type="submit" variant="default">
              {t("Add")}
            </Button>
          </Group>
        </form>
      )}
      <Anchor component={Link} to={chatPath(chat_id)} size="sm">
        {t("To the chat")}
      </Anchor>
      {isReplaying && (
        <Dialog title={t("Replay on new data")} size="lg" onClose={replaying.close}>
          <Replay report_id={report_id} />
        </Dialog>
      )}
    </Page>
  );
}

const OUTCOMES = {
  same: "Every figure is the same.",
  changed: "Figures have changed. That is now the latest version.",
  not_reproducible: "It cannot be run on this data.",
} as const;

function Replay({ report_id }: { report_id: string }) {
  const [dataset, choose] = useState("");
  const datasets = useDatasets().data?.datasets ?? [];
  const run = useSubmission(
    () =>
      reply(
        api.POST("/api/reports/{report_id}/replay", {
          ...ofReport(report_id),
          body: { datasets: dataset ? [dataset] : [] },
        }),
      ),
    "reports",
    "review",
  );
  const figure = (value: number | null) => value?.toLocaleString(language, { maximumFractionDigits: 3 }) ?? "–";
  const found = run.data;
  return (
    <Stack>
      <Group align="end">
        <NativeSelect
          label={t("Data")}
          flex={1}
          value={dataset}
          onChange={(event) => choose(event.target.value)}
          data={[
            { value: "", label: t("Its own sources, as they are now") },
            ...datasets.map(({ id, title }) => ({ value: id, label: title })),
          ]}
        />
        <Button loading={run.isPending} onClick={() => run.mutate()}>
          {t("Run")}
        </Button>
      </Group>
      {!found && (
        <DropTarget onAdded={choose}>
          <DropZone onAdded={choose} />
        </DropTarget>
      )}
      <Uploads />
      <Failure cause={run.error} />
      {found && (
        <>
          <Text size="sm" role="status">
            {t(OUTCOMES[found.status])}
          </Text>
          {[...found.faults, ...found.warnings].map((text) => (
            <Caution key={text}>{text}</Caution>
          ))}
          {found.changes.length > 0 && (
            <Listing
              label={t("What differs")}
              headings={["", t("Before"), t("After")]}
              rows={found.changes.map(({ label, before, after }) => [label, figure(before), figure(after)])}
            />
          )}
        </>
      )}
    </Stack>
  );
}
