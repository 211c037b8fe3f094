import { Button, Center, Code, Group, Loader, Paper, PasswordInput, Stack, Text, Title } from "@mantine/core";
import { useWindowEvent } from "@mantine/hooks";
import { useQuery } from "@tanstack/react-query";
import { createContext, type ReactNode, useContext, useState } from "react";
import { api, Refusal, reply, type Schemas, SIGNED_OUT, token } from "../api/client";
import { causeOf, queries, useSubmission } from "../api/queries";
import { t } from "../language";
import { Failure } from "../parts/Loaded";
import logo from "./logo.svg";

const Access = createContext<Schemas["SignedIn"]>({ token: "", read_only: true, max_upload: 0 });

export const useAccess = () => useContext(Access);

async function signIn(offered: string) {
  const access = await reply(
    api.GET("/api/sign-in", { headers: { authorization: `Bearer ${offered.replace(/[^!-~]/g, "?")}` } }),
  );
  token.set(access.token);
  return access;
}

/** With the ticket that the server opened this page with, or else the token from an earlier visit. */
async function resume() {
  const ticket = /^#ticket=(.+)/.exec(location.hash)?.[1];
  if (ticket) history.replaceState(null, "", location.pathname);
  for (const offered of [ticket, token.get()]) {
    try {
      if (offered) return await signIn(offered);
    } catch (error) {
      if (!(error instanceof Refusal && error.status === 401)) throw error;
    }
  }
  return null;
}

export function signOut() {
  token.forget();
  location.reload();
}

export function SignedIn({ children }: { children: ReactNode }) {
  const access = useQuery({ queryKey: ["access"], queryFn: resume });
  useWindowEvent(SIGNED_OUT, () => queries.setQueryData(["access"], null));
  if (access.data) return <Access value={access.data}>{children}</Access>;
  return (
    <Center component="main" h="100dvh" p="md" className="panel">
      {access.isPending ? <Loader role="status" aria-label={t("Loading")} /> : <SignIn problem={access.error} />}
    </Center>
  );
}

function SignIn({ problem }: { problem: Error | null }) {
  const [typed, setTyped] = useState("");
  const attempt = useSubmission(async () => queries.setQueryData(["access"], await signIn(typed.trim())));
  return (
    <Paper
      component="form"
      withBorder
      p="xl"
      w={420}
      onSubmit={(event) => {
        event.preventDefault();
        attempt.mutate();
      }}
    >
      <Stack>
        <Group gap="xs">
          <img src={logo} alt="" width={32} height={32} />
          <Title order={1}>Tallyclaw</Title>
        </Group>
        <Failure cause={problem} />
        <Text size="sm">
          {t("To sign in, paste what this command prints where the server runs:")} <Code>tallyclaw token</Code>
        </Text>
        <PasswordInput
          label={t("Token")}
          value={typed}
          onChange={(event) => setTyped(event.target.value)}
          error={
            attempt.error && (attempt.error instanceof Refusal ? t("That is not the token.") : causeOf(attempt.error))
          }
          autoFocus
        />
        <Button type="submit" loading={attempt.isPending}>
          {t("Sign in")}
        </Button>
      </Stack>
    </Paper>
  );
}
