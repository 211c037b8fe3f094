import { Badge } from "@mantine/core";
import { useQuery } from "@tanstack/react-query";
import { api, reply } from "../api/client";
import { t } from "../language";

/** Notices are not counted: they can wait. */
export function CockpitBadge() {
  const { data } = useQuery({
    queryKey: ["cockpit", "badge"],
    queryFn: () => reply(api.GET("/api/cockpit/badge")),
    refetchInterval: 10_000,
  });
  const count = data ? data.critical + data.warning : 0;
  return (
    count > 0 && (
      <Badge
        color={data?.critical ? "red" : "orange"}
        px={8}
        role="img"
        aria-label={t("{count} to look at", { count })}
      >
        {count}
      </Badge>
    )
  );
}
