import { Box, Button, Select, Tabs, Text, TextInput } from "@mantine/core";
import { useDisclosure } from "@mantine/hooks";
import { useQuery } from "@tanstack/react-query";
import { MessageSquare, Trash2 } from "lucide-react";
import { useState } from "react";
import { Link, useNavigate, useParams } from "react-router";
import { api, ofDataset, type Schemas } from "../api/client";
import { datasetQuery, useAction } from "../api/queries";
import { t } from "../language";
import { Confirm, IconButton } from "../parts/controls";
import { Caution, Loaded } from "../parts/Loaded";
import { Page } from "../parts/Page";
import { useAccess } from "../shell/SignIn";
import { Doubts, sizeOf } from "./DatasetChoice";
import { Guesses } from "./Guesses";
import { Profile } from "./Profile";
import { HowRead, TableRows } from "./Rows";

export default function DatasetPage() {
  const id = useParams().id as string;
  const dataset = useQuery(datasetQuery(id));
  return (
    <Box p={dataset.data ? 0 : "xl"}>
      <Loaded query={dataset} height={200}>
        {(data) => <Dataset key={id} dataset={data} />}
      </Loaded>
    </Box>
  );
}

function Dataset({ dataset }: { dataset: Schemas["Dataset"] }) {
  const navigate = useNavigate();
  const { read_only } = useAccess();
  const [isRemoving, removal] = useDisclosure();
  const [name, setName] = useState<string | null>(null);
  const table = dataset.tables.find((each) => each.name === name) ?? dataset.tables[0];
  const isFile = dataset.kind !== "database";
  const describe = useAction(
    (description: string) =>
      api.PATCH("/api/datasets/{dataset_id}", { ...ofDataset(dataset.id), body: { description } }),
    "datasets",
  );
  const remove = useAction(() =>
    api.DELETE("/api/datasets/{dataset_id}", ofDataset(dataset.id)).then(() => navigate("/data")),
  );
  const actions = !read_only && (
    <>
      {!dataset.is_served && <IconButton label={t("Remove")} icon={Trash2} onClick={removal.open} />}
      <Button component={Link} to={`/?dataset=${dataset.id}`} leftSection={<MessageSquare size={16} />}>
        {t("Ask about it")}
      </Button>
    </>
  );
  return (
    <Page title={dataset.title} actions={actions} isWide>
      <Text size="sm" c="dimmed" mt={-12} className="words">
        {[table && sizeOf(table), dataset.kind !== "upload" && dataset.location].filter(Boolean).join(" · ")}
      </Text>
      <TextInput
        aria-label={t("Description")}
        placeholder={t("Say what a row is, and where it is from. The model reads this.")}
        defaultValue={dataset.description}
        readOnly={read_only}
        onBlur={({ target }) => target.value !== dataset.description && describe.mutate(target.value)}
        onKeyDown={(event) => event.key === "Enter" && event.currentTarget.blur()}
      />
      <Doubts dataset={dataset} />
      {dataset.warnings.map((warning) => (
        <Caution key={warning}>{warning}</Caution>
      ))}
      {dataset.tables.length > 1 && (
        <Select
          label={t("Table")}
          maw={420}
          searchable
          allowDeselect={false}
          data={dataset.tables.map((each) => each.name)}
          value={table?.name}
          onChange={setName}
        />
      )}
      {!table && isFile && <Guesses dataset={dataset} />}
      {table && (
        <Tabs defaultValue={isFile ? "read" : "rows"} keepMounted={false}>
          <Tabs.List mb="md">
            {isFile && <Tabs.Tab value="read">{t("How it was read")}</Tabs.Tab>}
            <Tabs.Tab value="rows">{t("Rows")}</Tabs.Tab>
            <Tabs.Tab value="profile">{t("Profile")}</Tabs.Tab>
          </Tabs.List>
          <Tabs.Panel value="read">
            <HowRead dataset={dataset} table={table} />
          </Tabs.Panel>
          <Tabs.Panel value="rows">
            <TableRows dataset={dataset} table={table} pageSize={50} />
          </Tabs.Panel>
          <Tabs.Panel value="profile">
            <Profile dataset={dataset} table={table} />
          </Tabs.Panel>
        </Tabs>
      )}
      {isRemoving && (
        <Confirm title={t("Remove")} action={t("Remove")} onConfirm={remove.mutate} onClose={removal.close}>
          {dataset.kind === "upload"
            ? t("The uploaded copy is deleted, and chats no longer see it. Their answers stay.")
            : t("Chats no longer see it. The data stays where it is, and so do their answers.")}
        </Confirm>
      )}
    </Page>
  );
}
