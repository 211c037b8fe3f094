import {
  Badge,
  Button,
  Checkbox,
  Group,
  PasswordInput,
  Select,
  SimpleGrid,
  Stack,
  Text,
  TextInput,
  UnstyledButton,
} from "@mantine/core";
import { Database, FileSpreadsheet, FolderOpen, Plug } from "lucide-react";
import { type ReactNode, useState } from "react";
import { Link, useNavigate } from "react-router";
import { api, reply, type Schemas } from "../api/client";
import { useDatasets, useSubmission } from "../api/queries";
import { t } from "../language";
import { Dialog } from "../parts/controls";
import { Empty, Failure, Loaded } from "../parts/Loaded";
import { Page } from "../parts/Page";
import { useAccess } from "../shell/SignIn";
import { DropTarget, DropZone, Uploads } from "./Dropping";

const ICONS = { upload: FileSpreadsheet, path: FolderOpen, database: Database };
const SERVERS = { postgresql: "PostgreSQL", mysql: "MySQL / MariaDB", sc: "Spark Connect" };

export default function DataPage() {
  const datasets = useDatasets();
  const { read_only } = useAccess();
  const [dialog, setDialog] = useState<"database" | "path">();
  const close = () => setDialog(undefined);
  const actions = !read_only && (
    <>
      <Button variant="default" leftSection={<FolderOpen size={16} />} onClick={() => setDialog("path")}>
        {t("Add by path")}
      </Button>
      <Button variant="default" leftSection={<Plug size={16} />} onClick={() => setDialog("database")}>
        {t("Connect a database")}
      </Button>
    </>
  );
  return (
    <DropTarget onAdded={() => {}}>
      <Page title={t("Data")} actions={actions}>
        {!read_only && <DropZone onAdded={() => {}} />}
        <Uploads />
        <Loaded query={datasets}>
          {({ datasets }) =>
            datasets.length ? (
              datasets.map((dataset) => <Card key={dataset.id} dataset={dataset} />)
            ) : (
              <Empty icon={Database}>{t("No data yet. What you add can be used in any chat.")}</Empty>
            )
          }
        </Loaded>
        {dialog === "database" && <Connect onClose={close} />}
        {dialog === "path" && (
          <Adding
            title={t("Add by path")}
            onClose={close}
            locationIn={(form) => ({ location: String(form.get("path")) })}
          >
            <TextInput
              name="path"
              label={t("A file or a folder, on the server's machine")}
              description={t("It is read where it lies, and again when it changes.")}
              required
              data-autofocus
            />
          </Adding>
        )}
      </Page>
    </DropTarget>
  );
}

function Card({ dataset }: { dataset: Schemas["DatasetSummary"] }) {
  const Icon = ICONS[dataset.kind];
  return (
    <UnstyledButton component={Link} to={`/data/${dataset.id}`} className="choice">
      <Group wrap="nowrap">
        <Icon size={20} color="var(--good)" style={{ flex: "none" }} />
        <Stack gap={0} flex={1} miw={0}>
          <Text fw={600} truncate>
            {dataset.title}
          </Text>
          <Text size="xs" c="dimmed" truncate>
            {dataset.kind === "upload" ? dataset.location.split(/[/\\]/).at(-1) : dataset.location}
          </Text>
        </Stack>
        {dataset.is_served && <Badge flex="none">{t("In every new chat")}</Badge>}
      </Group>
    </UnstyledButton>
  );
}

function Connect({ onClose }: { onClose: () => void }) {
  const [scheme, setScheme] = useState("postgresql");

  function locationIn(form: FormData) {
    const [user, password, database] = ["user", "password", "database"].map((name) =>
      encodeURIComponent(String(form.get(name) ?? "")),
    );
    const account = user ? `${user}${password && `:${password}`}@` : "";
    const location = String(
      form.get("url") ?? `${scheme}://${account}${String(form.get("host")).trim()}${database && `/${database}`}`,
    );
    return { location, keeps_password: form.has("keep") };
  }

  const kinds = [...Object.entries(SERVERS), ["url", t("Any, by its URL")]].map(([value = "", label = ""]) => ({
    value,
    label,
  }));
  return (
    <Adding title={t("Connect a database")} onClose={onClose} locationIn={locationIn}>
      <Select label={t("Kind")} data={kinds} value={scheme} onChange={(kind) => kind && setScheme(kind)} />
      {scheme === "url" ? (
        <PasswordInput name="url" label="URL" required />
      ) : (
        <TextInput name="host" label={t("Host and port")} placeholder="localhost:5432" required />
      )}
      {scheme !== "url" && scheme !== "sc" && (
        <>
          <TextInput name="database" label={t("Database")} required />
          <SimpleGrid cols={2}>
            <TextInput name="user" label={t("User")} autoComplete="off" />
            <PasswordInput name="password" label={t("Password")} autoComplete="new-password" />
          </SimpleGrid>
        </>
      )}
      <Checkbox
        name="keep"
        label={t("Keep the password")}
        description={t("In a file that only you can read. Otherwise it is forgotten when the server ends.")}
      />
    </Adding>
  );
}

type AddingProps = {
  title: string;
  locationIn: (form: FormData) => Schemas["Location"];
  onClose: () => void;
  children: ReactNode;
};

function Adding({ title, locationIn, onClose, children }: AddingProps) {
  const navigate = useNavigate();
  const add = useSubmission(
    async (body: Schemas["Location"]) => navigate(`/data/${(await reply(api.POST("/api/datasets", { body }))).id}`),
    "datasets",
  );
  return (
    <Dialog title={title} onClose={onClose}>
      <form
        onSubmit={(event) => {
          event.preventDefault();
          add.mutate(locationIn(new FormData(event.currentTarget)));
        }}
      >
        <Stack gap="sm">
          {children}
          <Failure cause={add.error} />
          <Button type="submit" loading={add.isPending}>
            {t("Add")}
          </Button>
        </Stack>
      </form>
    </Dialog>
  );
}
