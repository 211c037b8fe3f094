import {
  AppShell,
  Badge,
  Burger,
  Button,
  Group,
  Text,
  useComputedColorScheme,
  useMantineColorScheme,
} from "@mantine/core";
import { useDisclosure, useHotkeys, useMediaQuery } from "@mantine/hooks";
import { Languages, LogOut, Moon, Sun } from "lucide-react";
import { Suspense, useState } from "react";
import { Navigate, Route, Routes, useLocation, useNavigate } from "react-router";
import { chooseLanguage, language, t } from "../language";
import { IconButton } from "../parts/controls";
import { Crashed } from "./Crashed";
import logo from "./logo.svg";
import { Navigation } from "./Navigation";
import { PAGES } from "./pages";
import { signOut, useAccess } from "./SignIn";

export function Shell() {
  const [isOpen, menu] = useDisclosure();
  const [spoken, setSpoken] = useState(language);
  const isPhone = useMediaQuery("(width < 48em)", undefined, { getInitialValueInEffect: false });
  const { pathname } = useLocation();
  const navigate = useNavigate();
  useHotkeys([["mod+shift+O", () => navigate("/")]], []);

  function switchLanguage() {
    chooseLanguage(spoken === "en" ? "zh" : "en");
    setSpoken(language);
  }

  return (
    <AppShell
      key={spoken}
      header={{ height: 48, collapsed: !isPhone }}
      navbar={{ width: 264, breakpoint: "sm", collapsed: { mobile: !isOpen } }}
      transitionDuration={0}
    >
      <Button className="skip" onClick={() => document.querySelector("main")?.focus()}>
        {t("Skip to the content")}
      </Button>
      {isPhone && (
        <AppShell.Header px="sm">
          <Group h="100%" gap="sm">
            <Burger opened={isOpen} onClick={menu.toggle} size="sm" aria-label={t("Menu")} aria-expanded={isOpen} />
            <Brand />
          </Group>
        </AppShell.Header>
      )}
      <AppShell.Navbar p="xs" bg="var(--panel)" style={{ overflowY: "auto" }} inert={isPhone && !isOpen}>
        <Group p="xs" visibleFrom="sm">
          <Brand />
        </Group>
        <Navigation onChoose={menu.close} />
        <Group gap={4} pt="xs">
          <ThemeSwitch />
          <IconButton
            label={spoken === "en" ? "中文" : "English"}
            lang={spoken === "en" ? "zh" : "en"}
            icon={Languages}
            onClick={switchLanguage}
          />
          <IconButton label={t("Sign out")} icon={LogOut} onClick={signOut} ml="auto" />
        </Group>
      </AppShell.Navbar>
      <AppShell.Main tabIndex={-1} style={{ outline: 0 }}>
        <Crashed place={pathname}>
          <Suspense>
            <Routes>
              {PAGES.map(({ path, view }) => (
                <Route key={path} path={path} Component={view} />
              ))}
              <Route path="*" element={<Navigate to="/" replace />} />
            </Routes>
          </Suspense>
        </Crashed>
      </AppShell.Main>
    </AppShell>
  );
}

function Brand() {
  return (
    <Group gap="xs">
      <img src={logo} alt="" width={24} height={24} />
      <Text fw={650}>Tallyclaw</Text>
      {useAccess().read_only && <Badge color="gray">{t("Read-only")}</Badge>}
    </Group>
  );
}

function ThemeSwitch() {
  const isDark = useComputedColorScheme() === "dark";
  const { setColorScheme } = useMantineColorScheme();
  return (
    <IconButton
      label={isDark ? t("Light theme") : t("Dark theme")}
      icon={isDark ? Sun : Moon}
      onClick={() => setColorScheme(isDark ? "light" : "dark")}
    />
  );
}
