import { Badge, Box, Button, Loader, NavLink, TextInput } from "@mantine/core";
import { useDebouncedValue, useHotkeys } from "@mantine/hooks";
import { keepPreviousData, useQuery } from "@tanstack/react-query";
import { MessagesSquare, Search } from "lucide-react";
import { useRef, useState } from "react";
import { Link, useMatch } from "react-router";
import { api, reply, type Schemas } from "../api/client";
import { causeOf } from "../api/queries";
import { t } from "../language";
import { Caution, Empty, Loaded } from "../parts/Loaded";

const AT_A_TIME = 100;

export const chatPath = (id: string) => `/chats/${encodeURIComponent(id)}`;

export function ChatList({ onChoose }: { onChoose: () => void }) {
  const [typed, setTyped] = useState("");
  const [search] = useDebouncedValue(typed, 200);
  const [limit, setLimit] = useState(AT_A_TIME);
  const input = useRef<HTMLInputElement>(null);
  const open = useMatch("/chats/:id/*")?.params.id;
  useHotkeys([["mod+K", () => input.current?.focus()]], []);
  const chats = useQuery({
    queryKey: ["chats", search, limit],
    queryFn: () => reply(api.GET("/api/sessions", { params: { query: { search, limit } } })),
    placeholderData: keepPreviousData,
    refetchInterval: search ? false : 3000,
  });
  return (
    <>
      <TextInput
        ref={input}
        type="search"
        mt="xs"
        mb="xs"
        aria-label={t("Search chats")}
        placeholder={t("Search chats")}
        leftSection={<Search size={14} />}
        value={typed}
        onChange={(event) => setTyped(event.target.value)}
      />
      <Box flex={1} mih={120} style={{ overflowY: "auto" }}>
        <Loaded query={chats}>
          {({ sessions }) => (
            <>
              {sessions.map((chat) => (
                <NavLink
                  key={chat.id}
                  component={Link}
                  to={chatPath(chat.id)}
                  label={chat.title}
                  noWrap
                  py={6}
                  bdrs="md"
                  aria-current={chat.id === open ? "page" : undefined}
                  rightSection={chat.activity !== "idle" && <Activity of={chat} />}
                  onClick={onChoose}
                />
              ))}
              {!sessions.length && (
                <Empty icon={MessagesSquare}>
                  {search ? t("No chat has those words.") : t("Your chats will be listed here.")}
                </Empty>
              )}
              {sessions.length === limit && (
                <Button variant="subtle" size="xs" fullWidth onClick={() => setLimit(limit + AT_A_TIME)}>
                  {t("Show more")}
                </Button>
              )}
            </>
          )}
        </Loaded>
      </Box>
      {chats.data && chats.error && <Caution>{causeOf(chats.error)}</Caution>}
    </>
  );
}

function Activity({ of: { activity } }: { of: Schemas["SessionSummary"] }) {
  if (activity === "working") return <Loader size={12} role="img" aria-label={t("Working")} />;
  return (
    <Badge color={activity === "held" ? "gray" : "orange"}>{activity === "held" ? t("Held") : t("Needs you")}</Badge>
  );
}
