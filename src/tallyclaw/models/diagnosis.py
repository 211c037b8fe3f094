"""Whether the model that a run would use is ready."""

from tallyclaw.models.budget import Budget
from tallyclaw.models.choice import choose_models
from tallyclaw.models.embedded.devices import where_it_runs
from tallyclaw.models.exit import Connect, Exit
from tallyclaw.models.messages import Request, Text, UserMessage
from tallyclaw.settings import BudgetSettings, Settings
from tallyclaw.store.files import FileStore

_PING = Request(
    Text.plain("Reply with one word."), (UserMessage(text=Text.plain("Ready?")),), max_tokens=64, draft=False
)


async def diagnose(settings: Settings, files: FileStore, connector: Connect | None = None) -> str:
    """Sends it a few fixed words, and downloads nothing. Raises `ModelError` if it does not reply."""
    choice = await choose_models(settings)
    name, why = choice.names[0], f" ({choice.reason})" * bool(choice.reason)
    if name.provider == "local" and not name.name.endswith(".gguf"):
        from tallyclaw.models.embedded.weights import weights_on_disk

        if weights_on_disk(name.name) is None:
            return f"The embedded model{why} is downloaded at the first question"
    once = settings.model_copy(update={"retries": 0})
    uncapped = Budget(BudgetSettings(), list, list)
    model = Exit(once, [name], emit=lambda _: None, files=files, budget=uncapped, connector=connector)
    try:
        await model.request(_PING)
        where = f" {where_it_runs()}" if name.provider == "local" else ""
        return f"{(await model.traits()).name} replies{where}{why}"
    finally:
        await model.close()
