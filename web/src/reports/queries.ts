import { keepPreviousData, useQuery } from "@tanstack/react-query";
import { api, ofChat, reply } from "../api/client";
import { chatPath } from "../shell/ChatList";

export const workPath = (chatId: string, tab: string) => `${chatPath(chatId)}/work/${tab}`;
export const ofReport = (report_id: string) => ({ params: { path: { report_id } } });

export function useDrafts(session_id?: string, progress = "") {
  return useQuery({
    queryKey: ["reports", session_id, progress],
    queryFn: () => reply(api.GET("/api/reports", { params: { query: { session_id } } })),
    placeholderData: keepPreviousData,
  });
}

export function useDraft(id: string) {
  return useQuery({
    queryKey: ["reports", "one", id],
    queryFn: () => reply(api.GET("/api/reports/{report_id}", ofReport(id))),
  });
}

export function useReceipts() {
  return useQuery({ queryKey: ["artifacts"], queryFn: () => reply(api.GET("/api/artifacts")) });
}

export function useLedger(chatId: string, progress = "") {
  return useQuery({
    queryKey: ["ledger", chatId, progress],
    queryFn: () => reply(api.GET("/api/sessions/{session_id}/ledger", ofChat(chatId))),
    placeholderData: keepPreviousData,
  });
}

export function useReview(session_id: string, subject: string) {
  return useQuery({
    queryKey: ["review", session_id, subject],
    queryFn: () =>
      reply(api.GET("/api/sessions/{session_id}/review", { params: { path: { session_id }, query: { subject } } })),
  });
}
