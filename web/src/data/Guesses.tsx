import {
  Autocomplete,
  Button,
  Checkbox,
  Group,
  NativeSelect,
  NumberInput,
  Paper,
  SimpleGrid,
  Stack,
  Title,
} from "@mantine/core";
import { useSetState } from "@mantine/hooks";
import { api, ofDataset, type Schemas } from "../api/client";
import { useSubmission } from "../api/queries";
import { t } from "../language";
import { Failure } from "../parts/Loaded";
import { useAccess } from "../shell/SignIn";

const MOST_COLUMNS = 120;
const AUTOMATIC = "auto";
const ENCODINGS = ["utf-8", "utf-16", "cp1252", "cp1250", "cp1251", "gb18030", "big5", "cp932", "cp949"];

type Reading = Schemas["Reading"];
type ColumnType = NonNullable<Reading["types"]>[string];

/** Each of the reader's guesses, to be overruled. */
export function Guesses({ dataset, table }: { dataset: Schemas["Dataset"]; table?: Schemas["TableView"] }) {
  const [reading, set] = useSetState<Reading>(dataset.reading);
  const apply = useSubmission(
    (given: Reading) => api.PATCH("/api/datasets/{dataset_id}", { ...ofDataset(dataset.id), body: { reading: given } }),
    "datasets",
  );
  if (useAccess().read_only) return null;

  const choice = (name: "separator" | "quote" | "decimal" | "dates", choices: Record<string, string>) => ({
    data: Object.entries({ [AUTOMATIC]: t("Automatic"), ...choices }).map(([value, label]) => ({ value, label })),
    value: reading[name] ?? AUTOMATIC,
    onChange: ({ target }: { target: HTMLSelectElement }) =>
      set({ [name]: target.value === AUTOMATIC ? null : target.value }),
  });
  const count = (name: "skip" | "header_rows" | "skip_end") => ({
    placeholder: t("Automatic"),
    allowDecimal: false,
    allowNegative: false,
    hideControls: true,
    value: reading[name] ?? "",
    onChange: (value: string | number) => set({ [name]: value === "" ? null : Number(value) }),
  });

  function setType(column: string, type: string) {
    const others = Object.entries(reading.types ?? {}).filter(([name]) => name !== column);
    set({ types: Object.fromEntries(type === AUTOMATIC ? others : [...others, [column, type as ColumnType]]) });
  }

  return (
    <Paper withBorder p="md">
      <Stack>
        <Title order={2} size="h3">
          {t("Change a guess")}
        </Title>
        <SimpleGrid cols={{ base: 2, md: 4 }}>
          <NumberInput label={t("Lines above the header")} {...count("skip")} />
          <NumberInput label={t("Header rows")} {...count("header_rows")} />
          <NumberInput label={t("Rows below the data")} {...count("skip_end")} />
          <Autocomplete
            label={t("Encoding")}
            placeholder={t("Automatic")}
            data={ENCODINGS}
            value={reading.encoding ?? ""}
            onChange={(encoding) => set({ encoding: encoding || null })}
          />
          <NativeSelect
            label={t("Separator")}
            {...choice("separator", {
              ",": t("Comma"),
              ";": t("Semicolon"),
              "\t": t("Tab"),
              "|": "|",
              " ": t("Space"),
            })}
          />
          <NativeSelect label={t("Quote")} {...choice("quote", { '"': '"', "'": "'", "": t("None") })} />
          <NativeSelect label={t("Numbers")} {...choice("decimal", { point: "1,234.56", comma: "1.234,56" })} />
          <NativeSelect
            label={t("Dates")}
            {...choice("dates", { dmy: t("Day first"), mdy: t("Month first"), ymd: t("Year first") })}
          />
        </SimpleGrid>
        <Group>
          <Checkbox
            label={t("Keep total rows in the table")}
            checked={reading.keep_totals}
            onChange={({ target }) => set({ keep_totals: target.checked })}
          />
          <Checkbox
            label={t("Stack files and sheets with the same columns")}
            checked={reading.stack}
            onChange={({ target }) => set({ stack: target.checked })}
          />
        </Group>
        <SimpleGrid cols={{ base: 2, md: 4, lg: 6 }} role="group" aria-label={t("Column types")}>
          {table?.columns.slice(0, MOST_COLUMNS).map(({ name, type }) => (
            <NativeSelect
              key={name}
              size="xs"
              label={name}
              value={reading.types?.[name] ?? AUTOMATIC}
              onChange={({ target }) => setType(name, target.value)}
              data={[
                {
                  value: AUTOMATIC,
                  label: dataset.reading.types?.[name] ? t("Automatic") : `${t("Automatic")}: ${type.split("(")[0]}`,
                },
                { value: "text", label: t("Text") },
                { value: "number", label: t("Number") },
                { value: "date", label: t("Date") },
              ]}
            />
          ))}
        </SimpleGrid>
        <Failure cause={apply.error} />
        <Group justify="end">
          <Button variant="default" disabled={apply.isPending} onClick={() => apply.mutate({})}>
            {t("Back to automatic")}
          </Button>
          <Button loading={apply.isPending} onClick={() => apply.mutate(reading)}>
            {t("Read it again")}
          </Button>
        </Group>
      </Stack>
    </Paper>
  );
}
