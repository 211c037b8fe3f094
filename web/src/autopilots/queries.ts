import { keepPreviousData, useQuery } from "@tanstack/react-query";
import { api, reply, type Schemas } from "../api/client";

export type Autopilot = Schemas["AutopilotView"];
export type Firing = Schemas["Firing"];

export const MOST_FIRINGS = 1000;

export const ofAutopilot = (autopilot_id: string) => ({ params: { path: { autopilot_id } } });
export const autopilotPath = (id: string) => `/autopilots/${id}`;
export const replayPath = (original: string) => `/autopilots/new?${new URLSearchParams({ replay: original })}`;

/** An answer that ran no query cannot be replayed, so its question is asked anew. */
export function schedulePath({ id, results }: Schemas["Turn"]) {
  return results.length ? replayPath(id) : `/autopilots/new?${new URLSearchParams({ ask: id })}`;
}

export const isAtWork = (firing: Firing | null) => firing?.status === "queued" || firing?.status === "running";
export const isOpen = (firing: Firing | null) => isAtWork(firing) || firing?.status === "waiting_approval";

const pace = (firings: (Firing | null)[]) => (firings.some(isAtWork) ? 500 : 3000);

export function useAutopilots() {
  return useQuery({
    queryKey: ["autopilots", "all"],
    queryFn: () => reply(api.GET("/api/autopilots")),
    refetchInterval: ({ state }) => Math.max(pace(state.data?.autopilots.map((each) => each.last_firing) ?? []), 1500),
  });
}

export function useAutopilot(id: string) {
  return useQuery({
    queryKey: ["autopilots", "one", id],
    queryFn: () => reply(api.GET("/api/autopilots/{autopilot_id}", ofAutopilot(id))),
    refetchInterval: ({ state }) => pace([state.data?.last_firing ?? null]),
  });
}

export function useFirings({ id, last_firing }: Autopilot, query: { limit: number; told?: boolean }) {
  return useQuery({
    queryKey: ["autopilots", "firings", id, query, last_firing?.id, last_firing?.status],
    queryFn: () =>
      reply(api.GET("/api/autopilots/{autopilot_id}/firings", { params: { ...ofAutopilot(id).params, query } })),
    placeholderData: keepPreviousData,
    refetchInterval: 3000,
  });
}

export function useOriginal(original_id: string) {
  return useQuery({
    queryKey: ["replayable", "one", original_id],
    queryFn: () => reply(api.GET("/api/replayable/{original_id}", { params: { path: { original_id } } })),
    enabled: !!original_id,
    staleTime: 60_000,
  });
}

export function useChatApps() {
  return useQuery({ queryKey: ["channels"], queryFn: () => reply(api.GET("/api/channels")) }).data ?? [];
}

export function usePaired() {
  return useQuery({ queryKey: ["members"], queryFn: () => reply(api.GET("/api/members")) }).data ?? [];
}
