import {
  Brain,
  CalendarClock,
  Database,
  FileText,
  FolderKanban,
  Gauge,
  GraduationCap,
  type LucideIcon,
  MessageCircle,
  Settings,
  SquarePen,
  Users,
  Wrench,
} from "lucide-react";
import { type ComponentType, lazy } from "react";
import { Waiting } from "../autopilots/Waiting";
import { ChatPage } from "../chat/ChatPage";
import { NewChatPage } from "../chat/NewChatPage";
import { CockpitBadge } from "../cockpit/CockpitBadge";
import type { Phrase } from "../language";

/** "More" is folded away, so a page there has no badge: it asks for the user through the cockpit. */
type Placed = { place: "first" | "daily" | "last"; badge?: ComponentType } | { place: "more"; badge?: never };
export type PageLink = { to: string; label: Phrase; icon: LucideIcon } & Placed;
type Page = { path: string; view: ComponentType; link?: PageLink };

const AutopilotForm = lazy(() => import("../autopilots/FormPage"));

/** A feature adds its page here. One with a link is listed in the navigation. */
export const PAGES: Page[] = [
  { path: "/", view: NewChatPage, link: { to: "/", label: "New chat", icon: SquarePen, place: "first" } },
  { path: "/chats/:id", view: ChatPage },
  { path: "/chats/:id/notebook", view: lazy(() => import("../notebook/NotebookPage")) },
  { path: "/chats/:id/work/:tab", view: lazy(() => import("../reports/WorkPage")) },
  {
    path: "/data",
    view: lazy(() => import("../data/DataPage")),
    link: { to: "/data", label: "Data", icon: Database, place: "daily" },
  },
  { path: "/data/:id", view: lazy(() => import("../data/DatasetPage")) },
  {
    path: "/reports",
    view: lazy(() => import("../reports/ReportsPage")),
    link: { to: "/reports", label: "Reports", icon: FileText, place: "daily" },
  },
  { path: "/reports/:id", view: lazy(() => import("../reports/ReportPage")) },
  { path: "/published/:id", view: lazy(() => import("../reports/PublishedPage")) },
  {
    path: "/autopilots",
    view: lazy(() => import("../autopilots/AutopilotsPage")),
    link: { to: "/autopilots", label: "Autopilots", icon: CalendarClock, place: "daily", badge: Waiting },
  },
  { path: "/autopilots/new", view: AutopilotForm },
  { path: "/autopilots/:id/edit", view: AutopilotForm },
  { path: "/autopilots/:id/:tab?", view: lazy(() => import("../autopilots/AutopilotPage")) },
  {
    path: "/cockpit/:tab?",
    view: lazy(() => import("../cockpit/CockpitPage")),
    link: { to: "/cockpit", label: "Cockpit", icon: Gauge, place: "daily", badge: CockpitBadge },
  },
  {
    path: "/projects",
    view: lazy(() => import("../projects/ProjectsPage")),
    link: { to: "/projects", label: "Projects", icon: FolderKanban, place: "more" },
  },
  { path: "/projects/:id", view: lazy(() => import("../projects/ProjectPage")) },
  {
    path: "/skills",
    view: lazy(() => import("../skills/SkillsPage")),
    link: { to: "/skills", label: "Skills", icon: GraduationCap, place: "more" },
  },
  { path: "/skills/:name", view: lazy(() => import("../skills/SkillPage")) },
  {
    path: "/memory",
    view: lazy(() => import("../memory/MemoryPage")),
    link: { to: "/memory", label: "Memory", icon: Brain, place: "more" },
  },
  {
    path: "/agents",
    view: lazy(() => import("../agents/AgentsPage")),
    link: { to: "/agents", label: "Agents", icon: Users, place: "more" },
  },
  {
    path: "/tools/:tab?",
    view: lazy(() => import("../tools/ToolsPage")),
    link: { to: "/tools", label: "Tools", icon: Wrench, place: "more" },
  },
  {
    path: "/channels/:tab?",
    view: lazy(() => import("../channels/ChannelsPage")),
    link: { to: "/channels", label: "Chat apps", icon: MessageCircle, place: "more" },
  },
  {
    path: "/settings/:tab?",
    view: lazy(() => import("../settings/SettingsPage")),
    link: { to: "/settings", label: "Settings", icon: Settings, place: "last" },
  },
];
