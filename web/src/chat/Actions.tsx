import { Group, Menu } from "@mantine/core";
import { CalendarClock, Copy, Pin, RotateCw, Share, ThumbsDown, ThumbsUp } from "lucide-react";
import { useNavigate } from "react-router";
import { api, ofChat, ofRun } from "../api/client";
import { save } from "../api/files";
import { useAction } from "../api/queries";
import { schedulePath } from "../autopilots/queries";
import { t } from "../language";
import { copy, IconButton } from "../parts/controls";
import { useAccess } from "../shell/SignIn";
import type { CardProps } from "./TurnView";

export function Actions({ turn, onRetry }: CardProps & { onRetry: () => void }) {
  const navigate = useNavigate();
  const { read_only } = useAccess();
  const rate = useAction(
    (rating: -1 | 1) =>
      api.PATCH("/api/runs/{run_id}", { ...ofRun(turn.id), body: { rating: rating === turn.rating ? 0 : rating } }),
    "run",
  );
  const copyAnswer = useAction(() => copy(turn.marked_answer));
  const exportAs = useAction((kind: "html" | "md") =>
    save(
      api.GET("/api/runs/{run_id}/export", { params: { ...ofRun(turn.id).params, query: { kind } }, parseAs: "blob" }),
      `answer.${kind}`,
    ),
  );
  const pin = useAction(
    () => api.POST("/api/sessions/{session_id}/board", { ...ofChat(turn.chat_id), body: { run_id: turn.id } }),
    "board",
  );
  const rated = (rating: -1 | 1) => ({
    "aria-pressed": turn.rating === rating,
    onClick: () => rate.mutate(rating),
    ...(turn.rating === rating && { variant: "light", color: "tally" }),
  });
  return (
    <Group gap={2} mt={-4}>
      {turn.answer && (
        <>
          <IconButton label={t("Copy the answer")} icon={Copy} onClick={() => copyAnswer.mutate()} />
          <Menu position="bottom-start">
            <Menu.Target>
              <IconButton label={t("Export")} icon={Share} loading={exportAs.isPending} />
            </Menu.Target>
            <Menu.Dropdown>
              <Menu.Item onClick={() => exportAs.mutate("html")}>{t("Web page")}</Menu.Item>
              <Menu.Item onClick={() => exportAs.mutate("md")}>Markdown</Menu.Item>
            </Menu.Dropdown>
          </Menu>
        </>
      )}
      {turn.answer && !read_only && (
        <>
          <IconButton label={t("Good answer")} icon={ThumbsUp} {...rated(1)} />
          <IconButton label={t("Bad answer")} icon={ThumbsDown} {...rated(-1)} />
          {turn.results.length > 0 && (
            <IconButton
              label={pin.isSuccess ? t("Pinned") : t("Pin to the board")}
              icon={Pin}
              disabled={pin.isSuccess}
              onClick={() => pin.mutate()}
            />
          )}
          <IconButton label={t("Schedule")} icon={CalendarClock} onClick={() => navigate(schedulePath(turn))} />
        </>
      )}
      {!read_only && <IconButton label={t("Ask again")} icon={RotateCw} onClick={onRetry} />}
    </Group>
  );
}
