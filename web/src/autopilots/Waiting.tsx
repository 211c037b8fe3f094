import { Badge, VisuallyHidden } from "@mantine/core";
import { useQuery } from "@tanstack/react-query";
import { api, reply } from "../api/client";
import { t } from "../language";

/** In the navigation: the news that is unread, and the proposals that wait. */
export function Waiting() {
  const { unread = 0, waiting = 0 } =
    useQuery({
      queryKey: ["autopilots", "counts"],
      queryFn: () => reply(api.GET("/api/autopilots/-/counts")),
      refetchInterval: 10_000,
    }).data ?? {};
  if (!unread && !waiting) return null;
  const words = t("{unread} unread, {waiting} waiting for you", { unread, waiting });
  return (
    <Badge color={waiting ? "orange" : undefined} px={7} title={words}>
      <span aria-hidden>{unread + waiting > 99 ? "99+" : unread + waiting}</span>
      <VisuallyHidden>{words}</VisuallyHidden>
    </Badge>
  );
}
