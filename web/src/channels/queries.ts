import { useQuery } from "@tanstack/react-query";
import { api, reply, type Schemas } from "../api/client";

export type Channel = Schemas["ChannelView"];
export type Member = Schemas["MemberView"];
export type Settings = Schemas["SettingView"][];
export type TabProps = { channels: Channel[]; settings: Settings };

export const ofChannel = ({ name }: Channel) => ({ params: { path: { channel: name } } });
export const titleOf = (channels: Channel[], name: string) => channels.find((each) => each.name === name)?.title;

// None of these is polled while the page is hidden.
export function useChannels() {
  return useQuery({ queryKey: ["channels"], queryFn: () => reply(api.GET("/api/channels")), refetchInterval: 1000 });
}

export function useMembers() {
  return useQuery({ queryKey: ["members"], queryFn: () => reply(api.GET("/api/members")), refetchInterval: 2000 });
}

export function useChannelRuns(refetchInterval: number) {
  return useQuery({ queryKey: ["channel-runs"], queryFn: () => reply(api.GET("/api/channel-runs")), refetchInterval });
}
