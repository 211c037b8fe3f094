import { Button } from "@mantine/core";
import { useDisclosure } from "@mantine/hooks";
import { CirclePlay, Pause, Pencil, Trash2, Zap } from "lucide-react";
import { useNavigate } from "react-router";
import { api } from "../api/client";
import { forget, useAction } from "../api/queries";
import { t } from "../language";
import { Confirm, IconButton } from "../parts/controls";
import { type Autopilot, autopilotPath, isOpen, ofAutopilot } from "./queries";

function useControls({ id, is_paused, last_firing }: Autopilot) {
  const run = useAction(() => api.POST("/api/autopilots/{autopilot_id}/run", ofAutopilot(id)), "autopilots");
  const turn = useAction(
    () => api.POST(`/api/autopilots/{autopilot_id}/${is_paused ? "resume" : "pause"}`, ofAutopilot(id)),
    "autopilots",
  );
  return {
    run: { disabled: isOpen(last_firing) || run.isPending, onClick: () => run.mutate() },
    turn: { onClick: () => turn.mutate() },
    turning: is_paused ? { label: t("Resume"), icon: CirclePlay } : { label: t("Pause"), icon: Pause },
  };
}

/** For its row in the list. */
export function QuickControls({ autopilot }: { autopilot: Autopilot }) {
  const { run, turn, turning } = useControls(autopilot);
  return (
    <>
      <IconButton label={t("Run now")} icon={Zap} {...run} />
      <IconButton {...turning} {...turn} />
    </>
  );
}

export function Controls({ autopilot }: { autopilot: Autopilot }) {
  const navigate = useNavigate();
  const { run, turn, turning } = useControls(autopilot);
  const [isDeleting, deleting] = useDisclosure();
  const remove = useAction(async () => {
    await api.DELETE("/api/autopilots/{autopilot_id}", ofAutopilot(autopilot.id));
    forget("autopilots");
    navigate("/autopilots", { replace: true });
  });
  return (
    <>
      {!autopilot.guest && (
        <IconButton label={t("Edit")} icon={Pencil} onClick={() => navigate(`${autopilotPath(autopilot.id)}/edit`)} />
      )}
      <IconButton label={t("Delete")} icon={Trash2} onClick={deleting.open} />
      <Button variant="default" leftSection={<turning.icon size={16} />} {...turn}>
        {turning.label}
      </Button>
      <Button leftSection={<Zap size={16} />} {...run}>
        {t("Run now")}
      </Button>
      {isDeleting && (
        <Confirm title={autopilot.name} action={t("Delete")} onConfirm={() => remove.mutate()} onClose={deleting.close}>
          {t("It is deleted with its news and history. Files that it delivered to a folder stay.")}
        </Confirm>
      )}
    </>
  );
}
