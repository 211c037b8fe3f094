import { notifications } from "@mantine/notifications";
import { MutationCache, QueryClient, useMutation, useQuery } from "@tanstack/react-query";
import { useId } from "react";
import { t } from "../language";
import { api, ofDataset, Refusal, reply } from "./client";

export function causeOf(error: Error): string {
  return error instanceof TypeError ? t("The server does not answer. Is it still running?") : error.message;
}

export function report(error: Error) {
  notifications.show({
    color: "red",
    message: causeOf(error),
    autoClose: 8000,
    closeButtonProps: { "aria-label": t("Close") },
  });
}

export const queries = new QueryClient({
  // The server is on this machine, so it answers when the browser believes itself offline too.
  defaultOptions: {
    queries: { networkMode: "always", retry: (count, error) => !(error instanceof Refusal) && count < 1 },
    mutations: { networkMode: "always" },
  },
  mutationCache: new MutationCache({
    onError: (error, _given, _context, mutation) => mutation.meta?.showsItsError || report(error),
  }),
});

export function refresh(...subjects: string[]) {
  return Promise.all(subjects.map((subject) => queries.invalidateQueries({ queryKey: [subject] })));
}

/** Before going to a page that must find something new in it, and not what was fetched before. */
export function forget(subject: string) {
  queries.removeQueries({ queryKey: [subject] });
}

/** Something that the user does. A failure is announced, and the subjects that it touches are fetched again. */
export function useAction<Given = void, Made = unknown>(act: (given: Given) => Promise<Made>, ...subjects: string[]) {
  return useMutation({ mutationFn: act, onSettled: () => refresh(...subjects) });
}

/** An action that saves a whole list at each tick. Ticks are sent in turn, or the server might keep the earlier one. */
export function useTicking<Given>(save: (given: Given) => Promise<unknown>, ...subjects: string[]) {
  return useMutation({ mutationFn: save, onSettled: () => refresh(...subjects), scope: { id: useId() } });
}

/** As `useAction`, for a form that shows the failure beside what caused it. */
export function useSubmission<Given = void, Made = unknown>(
  act: (given: Given) => Promise<Made>,
  ...subjects: string[]
) {
  return useMutation({ mutationFn: act, onSuccess: () => void refresh(...subjects), meta: { showsItsError: true } });
}

export function useDatasets() {
  return useQuery({ queryKey: ["datasets"], queryFn: () => reply(api.GET("/api/datasets")) });
}

export const datasetQuery = (id: string) => ({
  queryKey: ["datasets", id],
  queryFn: () => reply(api.GET("/api/datasets/{dataset_id}", ofDataset(id))),
  staleTime: 30_000,
});

export function useSettings() {
  return useQuery({ queryKey: ["settings"], queryFn: () => reply(api.GET("/api/settings")), refetchInterval: 3000 });
}

export function useStatus() {
  return useQuery({ queryKey: ["settings", "status"], queryFn: () => reply(api.GET("/api/status")) });
}

export function useProjects() {
  return useQuery({ queryKey: ["projects"], queryFn: () => reply(api.GET("/api/projects")) });
}
