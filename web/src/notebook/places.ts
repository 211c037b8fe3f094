import { chatPath } from "../shell/ChatList";

export const notebookPath = (chatId: string, path?: string) =>
  `${chatPath(chatId)}/notebook${path ? `?${new URLSearchParams({ path })}` : ""}`;

export const ofFile = (session_id: string, path: string) => ({ params: { path: { session_id }, query: { path } } });
