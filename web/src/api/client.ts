import createClient from "openapi-fetch";
import type { components, paths } from "./schema";

export type Schemas = components["schemas"];

const TOKEN = "tallyclaw.token";
export const SIGNED_OUT = "tallyclaw:signed-out";

export const token = {
  get: () => localStorage.getItem(TOKEN) ?? "",
  set: (value: string) => localStorage.setItem(TOKEN, value),
  forget: () => localStorage.removeItem(TOKEN),
};

/** The server said no, and why. Any other error means that it could not be reached. */
export class Refusal extends Error {
  constructor(
    readonly status: number,
    body: string,
  ) {
    super(causeIn(body) ?? `HTTP ${status}`);
  }
}

function causeIn(body: string): string | undefined {
  try {
    return JSON.parse(body).detail;
  } catch {
    return undefined;
  }
}

export const api = createClient<paths>();

api.use({
  onRequest({ request }) {
    if (!request.headers.has("authorization")) request.headers.set("authorization", `Bearer ${token.get()}`);
  },
  async onResponse({ response, schemaPath }) {
    if (response.status === 401 && schemaPath !== "/api/sign-in") dispatchEvent(new Event(SIGNED_OUT));
    if (!response.ok) throw new Refusal(response.status, await response.text());
  },
});

/** A refusal has been thrown by now, so the data is there. */
export async function reply<T>(pending: Promise<{ data?: T }>): Promise<T> {
  return (await pending).data as T;
}

export const ofRun = (run_id: string) => ({ params: { path: { run_id } } });
export const ofChat = (session_id: string) => ({ params: { path: { session_id } } });
export const ofDataset = (dataset_id: string) => ({ params: { path: { dataset_id } } });
