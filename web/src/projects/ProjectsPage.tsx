import { Button, Group, Text, TextInput, UnstyledButton } from "@mantine/core";
import { FolderKanban } from "lucide-react";
import { Link, useNavigate } from "react-router";
import { api, reply } from "../api/client";
import { refresh, useAction, useProjects } from "../api/queries";
import { t } from "../language";
import { Empty, Loaded } from "../parts/Loaded";
import { Page } from "../parts/Page";
import { useAccess } from "../shell/SignIn";

export default function ProjectsPage() {
  const navigate = useNavigate();
  const add = useAction(async (name: string) => {
    const body = { name, instructions: "", datasets: [], python: "managed", packages: [] };
    const { id } = await reply(api.POST("/api/projects", { body }));
    await refresh("projects");
    navigate(`/projects/${id}`);
  });
  return (
    <Page title={t("Projects")}>
      {!useAccess().read_only && (
        <form action={(form) => add.mutate(String(form.get("name")))}>
          <Group align="end">
            <TextInput name="name" label={t("A new project's name")} maxLength={80} required flex={1} />
            <Button type="submit" loading={add.isPending}>
              {t("Add")}
            </Button>
          </Group>
        </form>
      )}
      <Loaded query={useProjects()}>
        {({ projects }) =>
          projects.length ? (
            projects.map(({ id, name, datasets, instructions }) => (
              <UnstyledButton key={id} component={Link} to={`/projects/${id}`} className="choice">
                <Text fw={600} truncate>
                  {name}
                </Text>
                <Text size="xs" c="dimmed" truncate>
                  {datasets.map((each) => each.title).join(", ") || instructions}
                </Text>
              </UnstyledButton>
            ))
          ) : (
            <Empty icon={FolderKanban}>
              {t("The chats of a project share its datasets, instructions, files and packages.")}
            </Empty>
          )
        }
      </Loaded>
    </Page>
  );
}
