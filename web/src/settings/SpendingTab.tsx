import { NumberInput, SimpleGrid, Stack } from "@mantine/core";
import { useQuery } from "@tanstack/react-query";
import { Coins } from "lucide-react";
import { api, reply } from "../api/client";
import { language, t } from "../language";
import { dollars } from "../language/formats";
import { Listing } from "../parts/Listing";
import { Empty, Loaded } from "../parts/Loaded";
import { Saving, Section, type TabProps, useSettingsForm } from "./form";

export function SpendingTab({ settings }: TabProps) {
  const form = useSettingsForm(settings);
  const spending = useQuery({ queryKey: ["spending"], queryFn: () => reply(api.GET("/api/spending")) });
  const cap = (name: string) => ({
    prefix: "$",
    placeholder: t("None"),
    hideControls: true,
    allowNegative: false,
    value: form.value<number>(name) ?? "",
    onChange: (amount: string | number) => form.set(name, amount),
    ...form.lock(name),
  });
  return (
    <Stack gap="xl">
      <Section title={t("Caps")}>
        <SimpleGrid cols={2}>
          <NumberInput label={t("For one question")} {...cap("budget.per_run")} />
          <NumberInput label={t("For one day")} {...cap("budget.per_day")} />
        </SimpleGrid>
        <Saving form={form} />
      </Section>
      <Section title={t("The last 30 days")}>
        <Loaded query={spending}>
          {(days) =>
            days.length ? (
              <Listing
                label={t("The last 30 days")}
                headings={[t("Date"), t("Model"), t("Requests"), t("Tokens"), t("Cost")]}
                rows={days.map(({ day, model, requests, tokens, cost }) => [
                  day,
                  model,
                  requests,
                  tokens.toLocaleString(language),
                  cost === null ? t("unknown") : dollars(cost),
                ])}
              />
            ) : (
              <Empty icon={Coins}>{t("No model has been used yet.")}</Empty>
            )
          }
        </Loaded>
      </Section>
    </Stack>
  );
}
