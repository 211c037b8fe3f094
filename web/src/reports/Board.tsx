import { Badge, Group, SimpleGrid, Stack } from "@mantine/core";
import { useQuery } from "@tanstack/react-query";
import { Code, Pin, PinOff } from "lucide-react";
import { api, ofChat, reply } from "../api/client";
import { useAction } from "../api/queries";
import { FittedChart } from "../chat/Charts";
import { useEvidence } from "../chat/EvidenceDrawer";
import { ResultCard } from "../chat/Results";
import { t } from "../language";
import { IconButton } from "../parts/controls";
import { Empty, Loaded } from "../parts/Loaded";
import { useAccess } from "../shell/SignIn";

export function Board({ chatId }: { chatId: string }) {
  const show = useEvidence();
  const { read_only } = useAccess();
  const pins = useQuery({
    queryKey: ["board", chatId],
    queryFn: () => reply(api.GET("/api/sessions/{session_id}/board", ofChat(chatId))),
  });
  const pathOf = (pin_id: string) => ({ session_id: chatId, pin_id });
  const unpin = useAction(
    (id: string) => api.DELETE("/api/sessions/{session_id}/board/{pin_id}", { params: { path: pathOf(id) } }),
    "board",
  );
  return (
    <Loaded query={pins} height={200}>
      {(pinned) =>
        pinned.length ? (
          <SimpleGrid cols={{ base: 1, lg: 2 }}>
            {pinned.map(({ id, title, result, is_stale }) => (
              <Stack key={id} gap={4} miw={0}>
                {title === null ? (
                  <ResultCard result={result} />
                ) : (
                  <FittedChart
                    title={title}
                    source={id}
                    fetchSpec={(query) =>
                      reply(
                        api.GET("/api/sessions/{session_id}/board/{pin_id}/chart", {
                          params: { path: pathOf(id), query },
                        }),
                      )
                    }
                  />
                )}
                <Group gap={2}>
                  <IconButton
                    label={t("Where it comes from")}
                    icon={Code}
                    onClick={() => show({ resultId: result.id })}
                  />
                  {!read_only && <IconButton label={t("Unpin")} icon={PinOff} onClick={() => unpin.mutate(id)} />}
                  {is_stale && <Badge color="orange">{t("Stale")}</Badge>}
                </Group>
              </Stack>
            ))}
          </SimpleGrid>
        ) : (
          <Empty icon={Pin}>{t("Pin an answer, and its metrics or its chart are kept here.")}</Empty>
        )
      }
    </Loaded>
  );
}
