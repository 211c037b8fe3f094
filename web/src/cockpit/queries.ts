import { useQuery } from "@tanstack/react-query";
import { api, reply, type Schemas } from "../api/client";
import { queries } from "../api/queries";

export type TabProps = { picture: Schemas["Picture"] };
export type Call = { method: string; params: Record<string, unknown> };

/** A confirmation holds only with this secret, which is stored nowhere, so no other tab can use one. */
const TAB = Array.from(crypto.getRandomValues(new Uint8Array(24)), (byte) => byte.toString(16).padStart(2, "0"));
const header = { "X-Tallyclaw-Tab": TAB.join("") };

export function usePicture() {
  return useQuery({
    queryKey: ["cockpit", "picture"],
    async queryFn() {
      const picture = await reply(api.GET("/api/cockpit"));
      const counted = (severity: string) => picture.attention.filter((each) => each.severity === severity).length;
      // The navigation asks less often, and must not disagree with the page.
      queries.setQueryData(["cockpit", "badge"], { critical: counted("critical"), warning: counted("warning") });
      return picture;
    },
    refetchInterval: 1500,
  });
}

export function useAllowedCalls() {
  return useQuery({
    queryKey: ["cockpit", "calls"],
    queryFn: () => reply(api.GET("/api/admin/calls")),
    refetchInterval: 3000,
  });
}

export function read({ method, params }: Call) {
  const query = { params: JSON.stringify(params) };
  return reply(api.GET("/api/admin/calls/{method}", { params: { path: { method }, query } }));
}

/** Only once the user has said yes to this very call. */
export async function confirmAndWrite({ method, params }: Call) {
  const { confirmation } = await reply(
    api.POST("/api/admin/confirmations", { params: { header }, body: { method, params } }),
  );
  return reply(
    api.POST("/api/admin/calls/{method}", { params: { path: { method }, header }, body: { params, confirmation } }),
  );
}

/** The server names the route in an action, so the types cannot know which it is. */
export const post = (route: string, body: unknown) => api.POST(route as "/api/models", { body } as never);
