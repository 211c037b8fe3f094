import { Anchor, Badge, Group, Text } from "@mantine/core";
import { useDisclosure } from "@mantine/hooks";
import { Trash2 } from "lucide-react";
import { useState } from "react";
import { Link, Navigate, useParams } from "react-router";
import { api, type Schemas } from "../api/client";
import { useAction } from "../api/queries";
import { t } from "../language";
import { moment } from "../language/formats";
import { Confirm, IconButton } from "../parts/controls";
import { Loaded } from "../parts/Loaded";
import { Page } from "../parts/Page";
import { useAccess } from "../shell/SignIn";
import { Difference, Export, type FetchFile, Preview, VersionChoice } from "./parts";
import { useDraft, useReceipts } from "./queries";
import { Review } from "./Review";

type Receipt = Schemas["Receipt"];

export default function PublishedPage() {
  const { id } = useParams();
  return (
    <Loaded query={useReceipts()}>
      {(all) => {
        const receipts = all.filter((each) => each.artifact_id === id).toReversed();
        return receipts.length ? <Published key={id} receipts={receipts} /> : <Navigate to="/reports" replace />;
      }}
    </Loaded>
  );
}

function Published({ receipts }: { receipts: Receipt[] }) {
  const [version, choose] = useState(receipts.length);
  const [compared, compare] = useState(0);
  const [isDeleting, deleting] = useDisclosure();
  const { read_only } = useAccess();
  const { artifact_id, title, at = 0, sha256, is_checked, chat_id, draft } = receipts[version - 1] as Receipt;
  const hasDraft = useDraft(artifact_id).isSuccess;
  const old = receipts[compared - 1]?.draft;
  const path = { artifact_id };
  const fetchFile: FetchFile = (kind) =>
    api.GET("/api/artifacts/{artifact_id}/file", { params: { path, query: { kind, version } }, parseAs: "blob" });
  const remove = useAction(() => api.DELETE("/api/artifacts/{artifact_id}", { params: { path } }), "artifacts");
  const actions = (
    <>
      <VersionChoice label={t("Version")} latest={receipts.length} value={version} onChange={choose} />
      {hasDraft && (
        <VersionChoice
          label={t("Compare with")}
          latest={receipts.length}
          value={compared}
          onChange={compare}
          canBeNone
        />
      )}
      <Export name={title} fetchFile={fetchFile} onlyHtml={!hasDraft} />
      {!read_only && <IconButton label={t("Delete")} icon={Trash2} onClick={deleting.open} />}
    </>
  );
  return (
    <Page title={title} actions={actions} isWide>
      <Group gap="sm">
        <Badge color={is_checked ? "tally" : "orange"} size="lg">
          {is_checked ? t("Checked") : t("Unchecked")}
        </Badge>
        <Text size="xs" c="dimmed" className="words">
          {t("Published")} {moment(at)} · SHA-256 {sha256}
        </Text>
        {hasDraft && (
          <Anchor component={Link} to={`/reports/${artifact_id}`} size="xs">
            {t("Its draft")}
          </Anchor>
        )}
      </Group>
      {!is_checked && chat_id && version === receipts.length && (
        <Review chatId={chat_id} subject={`published:${artifact_id}`} />
      )}
      {old && draft && <Difference report_id={artifact_id} old={old} now={draft} />}
      <Preview source={["published", artifact_id, sha256]} fetchFile={fetchFile} />
      {isDeleting && (
        <Confirm title={t("Delete")} action={t("Delete")} onConfirm={remove.mutate} onClose={deleting.close}>
          {t("All of its published versions go, with their receipts.")}
        </Confirm>
      )}
    </Page>
  );
}
