import { Input, Stack, Text } from "@mantine/core";
import { useDatasets } from "../api/queries";
import { DatasetChoice } from "../data/DatasetChoice";
import { t } from "../language";
import { Loaded } from "../parts/Loaded";

export function Sharing({ chosen, onChange }: { chosen: string[]; onChange: (chosen: string[]) => void }) {
  return (
    <Stack gap="xs" role="group" aria-label={t("Your data that they may see")}>
      <div>
        <Input.Label labelElement="div">{t("Your data that they may see")}</Input.Label>
        <Input.Description>
          {t("They can get every row of it. They can also send files of their own.")}
        </Input.Description>
      </div>
      <Loaded query={useDatasets()} height={24}>
        {({ datasets }) =>
          datasets.length ? (
            <DatasetChoice datasets={datasets} chosen={chosen} onChange={onChange} />
          ) : (
            <Text size="sm">{t("You have no data to share yet.")}</Text>
          )
        }
      </Loaded>
    </Stack>
  );
}
