import { Box, Divider, NavLink } from "@mantine/core";
import { ChevronsUpDown, Ellipsis } from "lucide-react";
import { useState } from "react";
import { Link, useLocation } from "react-router";
import { t } from "../language";
import { ChatList } from "./ChatList";
import { PAGES, type PageLink } from "./pages";

const LINKS = PAGES.flatMap(({ link }) => link ?? []);

export function Navigation({ onChoose }: { onChoose: () => void }) {
  const here = `/${useLocation().pathname.split("/")[1]}`;
  const isAmongMore = LINKS.some(({ to, place }) => to === here && place === "more");
  // Unfolding holds until the next page, so the chats get their room back.
  const [chosen, choose] = useState<{ at: string; isUnfolded: boolean }>();
  if (chosen && chosen.at !== here) choose(undefined);
  const isUnfolded = chosen?.isUnfolded ?? isAmongMore;

  const links = (place: PageLink["place"]) =>
    LINKS.filter((link) => link.place === place).map((link) => (
      <NavLink
        key={link.to}
        component={Link}
        to={link.to}
        label={t(link.label)}
        leftSection={<link.icon size={16} />}
        rightSection={link.badge && <link.badge />}
        aria-current={link.to === here ? "page" : undefined}
        onClick={onChoose}
        py={place === "first" ? 8 : 4}
        fw={place === "first" ? 600 : undefined}
        bdrs="md"
      />
    ));

  return (
    <>
      {links("first")}
      <ChatList onChoose={onChoose} />
      <Divider my="xs" />
      {links("daily")}
      <NavLink
        component="button"
        label={t("More")}
        leftSection={<Ellipsis size={16} />}
        rightSection={<ChevronsUpDown size={14} />}
        aria-expanded={isUnfolded}
        onClick={() => choose({ at: here, isUnfolded: !isUnfolded })}
        py={4}
        bdrs="md"
      />
      {isUnfolded && <Box pl="md">{links("more")}</Box>}
      {links("last")}
    </>
  );
}
