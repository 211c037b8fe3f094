import { Anchor, Badge, Button, Group, Paper, Stack, Text, TextInput } from "@mantine/core";
import { api, type Schemas } from "../api/client";
import { save } from "../api/files";
import { useAction } from "../api/queries";
import { t } from "../language";
import { Caution, Loaded } from "../parts/Loaded";
import { useAccess } from "../shell/SignIn";
import { useReview } from "./queries";

type Props = { chatId: string; subject: string };

export function Review({ chatId: session_id, subject }: Props) {
  const { read_only } = useAccess();
  const run = useAction(
    () => api.POST("/api/sessions/{session_id}/review", { params: { path: { session_id }, query: { subject } } }),
    "review",
  );
  const screenshot = useAction((path: { review_id: string; name: string }) =>
    save(
      api.GET("/api/sessions/{session_id}/reviews/{review_id}/{name}", {
        params: { path: { session_id, ...path } },
        parseAs: "blob",
      }),
      path.name,
    ),
  );
  return (
    <Loaded query={useReview(session_id, subject)}>
      {({ is_passed, is_reviewed, reviewer, failure, open, resolved, review_id, screenshots }) => (
        <Stack component="section" aria-label={t("Review")} gap="xs">
          <Group gap="sm">
            <Badge color={is_passed ? "tally" : "orange"} size="lg" role="status">
              {is_passed ? t("The review is passed") : is_reviewed ? t("The review is open") : t("Not reviewed yet")}
            </Badge>
            <Text size="xs" c="dimmed" flex={1}>
              {reviewer}
            </Text>
            {screenshots.map((name) => (
              <Anchor
                key={name}
                component="button"
                size="xs"
                onClick={() => screenshot.mutate({ review_id: review_id as string, name })}
              >
                {t("Screenshot at {width} pixels", { width: name.split(".")[0] as string })}
              </Anchor>
            ))}
            {!read_only && (
              <Button size="xs" variant="default" loading={run.isPending} onClick={() => run.mutate()}>
                {t("Review it")}
              </Button>
            )}
          </Group>
          {failure && !is_reviewed && <Caution>{failure}</Caution>}
          {open.map((remark) => (
            <Remark key={remark.id} chatId={session_id} subject={subject} remark={remark} />
          ))}
          {resolved.map(({ remark, note, is_accepted_risk }) => (
            <Text key={remark.id} size="xs" c="dimmed" className="words">
              <b>{is_accepted_risk ? t("Accepted risk") : t("Answered")}</b> {remark.text} · {note}
            </Text>
          ))}
        </Stack>
      )}
    </Loaded>
  );
}

function Remark({ chatId, subject, remark }: Props & { remark: Schemas["RemarkView"] }) {
  const { read_only } = useAccess();
  const accept = useAction(
    (form: FormData) =>
      api.POST("/api/sessions/{session_id}/review/resolutions", {
        params: { path: { session_id: chatId }, query: { subject } },
        body: { remark: remark.id, note: String(form.get("note")) },
      }),
    "review",
  );
  const isRisk = remark.severity === "blocker";
  return (
    <Paper withBorder p="xs">
      <Group gap="xs" wrap="nowrap" align="start">
        <Badge color={remark.obstructs ? "orange" : "gray"} flex="none">
          {isRisk ? t("Blocker") : remark.severity === "warning" ? t("Warning") : t("Note")}
        </Badge>
        <Text size="sm" className="words">
          {remark.text}{" "}
          <Text span size="xs" c="dimmed">
            {remark.item}
          </Text>
        </Text>
      </Group>
      {remark.obstructs && remark.can_be_accepted && !read_only && (
        <form action={accept.mutate}>
          <Group gap="xs" mt="xs">
            <TextInput
              name="note"
              size="xs"
              flex="1 1 12rem"
              required
              aria-label={t("Why")}
              placeholder={isRisk ? t("Why? The report will show this.") : t("Why")}
            />
            <Button type="submit" size="xs" variant="default">
              {isRisk ? t("Accept the risk") : t("Answer")}
            </Button>
          </Group>
        </form>
      )}
    </Paper>
  );
}
