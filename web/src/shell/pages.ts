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

type Page = {
  path: string;
  view: ComponentType;
  link?: { to: string; label: Phrase; icon: LucideIcon; badge?: ComponentType };
};

const AutopilotForm = lazy(() => import("../autopilots/FormPage"));

/** A feature adds its page here. One with a link is listed in the navigation. */
export const PAGES: Page[] = [
  { path: "/", view: NewChatPage, link: { to: "/", label: "New chat", icon: SquarePen } },
  { path: "/chats/:id", view: ChatPage },
  { path: "/chats/:id/notebook", view: lazy(() => import("../notebook/NotebookPage")) },
  { path: "/chats/:id/work/:tab", view: lazy(() => import("../reports/WorkPage")) },
  {
    path: "/cockpit/:tab?",
    view: lazy(() => import("../cockpit/CockpitPage")),
    link: { to: "/cockpit", label: "Cockpit", icon: Gauge, badge: CockpitBadge },
  },
  {
    path: "/autopilots",
    view: lazy(() => import("../autopilots/AutopilotsPage")),
    link: { to: "/autopilots", label: "Autopilots", icon: CalendarClock, badge: Waiting },
  },
  { path: "/autopilots/new", view: AutopilotForm },
  { path: "/autopilots/:id/edit", view: AutopilotForm },
  { path: "/autopilots/:id/:tab?", view: lazy(() => import("../autopilots/AutopilotPage")) },
  { path: "/data", view: lazy(() => import("../data/DataPage")), link: { to: "/data", label: "Data", icon: Database } },
  { path: "/data/:id", view: lazy(() => import("../data/DatasetPage")) },
  {
    path: "/reports",
    view: lazy(() => import("../reports/ReportsPage")),
    link: { to: "/reports", label: "Reports", icon: FileText },
  },
  { path: "/reports/:id", view: lazy(() => import("../reports/ReportPage")) },
  { path: "/published/:id", view: lazy(() => import("../reports/PublishedPage")) },
  {
    path: "/projects",
    view: lazy(() => import("../projects/ProjectsPage")),
    link: { to: "/projects", label: "Projects", icon: FolderKanban },
  },
  { path: "/projects/:id", view: lazy(() => import("../projects/ProjectPage")) },
  {
    path: "/skills",
    view: lazy(() => import("../skills/SkillsPage")),
    link: { to: "/skills", label: "Skills", icon: GraduationCap },
  },
  { path: "/skills/:name", view: lazy(() => import("../skills/SkillPage")) },
  {
    path: "/agents",
    view: lazy(() => import("../agents/AgentsPage")),
    link: { to: "/agents", label: "Agents", icon: Users },
  },
  {
    path: "/tools/:tab?",
    view: lazy(() => import("../tools/ToolsPage")),
    link: { to: "/tools", label: "Tools", icon: Wrench },
  },
  {
    path: "/memory",
    view: lazy(() => import("../memory/MemoryPage")),
    link: { to: "/memory", label: "Memory", icon: Brain },
  },
  {
    path: "/channels/:tab?",
    view: lazy(() => import("../channels/ChannelsPage")),
    link: { to: "/channels", label: "Channels", icon: MessageCircle },
  },
  {
    path: "/settings/:tab?",
    view: lazy(() => import("../settings/SettingsPage")),
    link: { to: "/settings", label: "Settings", icon: Settings },
  },
];
