import { Badge } from "@mantine/core";
import { useQuery } from "@tanstack/react-query";
import { api, reply } from "../api/client";
import { t } from "../language";

export function CockpitBadge() {
  const { data } = useQuery({
    queryKey: ["cockpit", "badge"],
    queryFn: () => reply(api.GET("/api/cockpit/badge")),
    refetchInterval: 10_000,
  });
  return data && <Count critical={data.critical} warning={data.warning} />;
}

/** Notices are not counted: they can wait. */
export function Count({ critical, warning }: { critical: number; warning: number }) {
  const count = critical + warning;
  return (
    count > 0 && (
      <Badge color={critical ? "red" : "orange"} px={8} role="img" aria-label={t("{count} to look at", { count })}>
        {count}
      </Badge>
    )
  );
}
