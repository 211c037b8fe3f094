import { Divider, Stack, Text, VisuallyHidden } from "@mantine/core";
import { type ComponentType, memo } from "react";
import { Children } from "../agents/Children";
import type { Schemas } from "../api/client";
import { t } from "../language";
import { Kept } from "../memory/Kept";
import { CellDrawings } from "../notebook/Outputs";
import { Caution, Failure, Loaded } from "../parts/Loaded";
import { ReportLinks } from "../reports/ReportsPanel";
import { Actions } from "./Actions";
import { Answer, Draft } from "./Answer";
import { ApprovalCard } from "./ApprovalCard";
import { Charts } from "./Charts";
import { Files } from "./Files";
import { Results } from "./Results";
import { Steps } from "./Steps";
import { Todos } from "./Todos";
import { isOpen, isWorking, useTurn } from "./useTurn";

export type CardProps = { turn: Schemas["Turn"] };

/** What follows a turn's answer, in order. A feature adds its card here; each draws nothing if it has nothing. */
const CARDS: ComponentType<CardProps>[] = [
  Computed,
  Todos,
  Warnings,
  CellDrawings,
  Charts,
  Results,
  ReportLinks,
  Files,
  Kept,
  ApprovalCard,
  Ending,
];

type Props = { run: Schemas["RunSummary"]; onAsk: (question: string) => void };

export const TurnView = memo(function TurnView({ run, onAsk }: Props) {
  const { turn, draft } = useTurn(run);
  return (
    <Stack component="article" gap="sm">
      {turn.data?.steps.some((step) => step.kind === "compacted") && (
        <Divider variant="dashed" label={t("What came before was shortened here, to fit the model's window.")} />
      )}
      <div className="question words">{run.question}</div>
      <Loaded query={turn} height={28}>
        {(data) => (
          <>
            <Steps turn={data} />
            <Children turn={data} />
            {data.answer ? <Answer turn={data} /> : isWorking(data) && draft && <Draft text={draft} />}
            {CARDS.map((Card, place) => (
              <Card key={place} turn={data} />
            ))}
            {!isOpen(data) && <Actions turn={data} onRetry={() => onAsk(run.question)} />}
            <VisuallyHidden role="status">{data.answer && t("The answer is ready.")}</VisuallyHidden>
          </>
        )}
      </Loaded>
    </Stack>
  );
});

function Computed({ turn }: CardProps) {
  return turn.computed.map((gist) => (
    <Text key={gist} size="sm" c="dimmed" className="words">
      {t("Computed: {gist}.", { gist })}
    </Text>
  ));
}

export function Warnings({ turn }: CardProps) {
  const doubts = turn.figures.filter((figure) => figure.status === "unverified");
  return [
    ...doubts.map(({ text, reason }) => t("{text} is unverified: {reason}.", { text, reason })),
    ...turn.warnings,
  ].map((text, place) => <Caution key={place}>{text}</Caution>);
}

function Ending({ turn }: CardProps) {
  if (turn.status !== "cancelled") return <Failure cause={turn.cause} />;
  return (
    <Text size="sm" c="dimmed">
      {turn.cause === "Stopped." ? t("Stopped.") : turn.cause}
    </Text>
  );
}
