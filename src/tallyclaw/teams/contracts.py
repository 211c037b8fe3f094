"""What a role's reply must be like, so that the next role, or code, can rely on it."""

import json
import re
from collections.abc import Callable, Mapping, Sequence
from typing import Annotated, Any, Literal, Self

from pydantic import ConfigDict, Field, model_validator

from tallyclaw.agent.context import RunContext
from tallyclaw.agent.events import SentBack
from tallyclaw.agent.stages import FinalMessage, SystemPrompt
from tallyclaw.agent.tools import Toolset
from tallyclaw.documented import Documented
from tallyclaw.errors import TallyclawError
from tallyclaw.models.messages import Text
from tallyclaw.threads import in_thread

Words = Annotated[str, Field(min_length=1, max_length=64, pattern=r"^[^:：\n]*$")]
Choices = Annotated[list[Words], Field(min_length=1, max_length=50)]
_FENCED = re.compile(r"```(?:json)?\s*\n(.*)\n\s*```", re.DOTALL)
_DECORATION = re.compile(r"^(?:[#*_>\s-]|\d+\.)+|[*_\s]+$")
_LONGEST_LINE = 240
"""Of a field that a model writes under a grammar, in characters."""


class Definition(Documented):
    """Written by people, so a misspelt key must not pass for one that was left out."""

    model_config = ConfigDict(frozen=True, extra="forbid", str_strip_whitespace=True)


class Contract(Definition):
    format: Literal["markdown", "json"] = "markdown"
    fields: Annotated[list[Words], Field(max_length=20)] = []
    """Headings or `Name:` lines in Markdown, and keys in JSON. None may be blank."""
    choices: dict[Words, Choices] = {}
    """The words that a field may begin with."""
    most_words: int | None = Field(default=None, ge=1)
    repairs: int = Field(default=2, ge=0, le=5)

    @model_validator(mode="after")
    def _chooses_only_for_its_fields(self) -> Self:
        if strays := self.choices.keys() - self.fields:
            raise ValueError(f'"{min(strays)}" has choices, but is not one of the fields')
        return self

    def __str__(self) -> str:
        fields = ", ".join(f'"{name}"' for name in self.fields)
        if self.format == "json":
            shape = "Reply with one JSON object and nothing else." + f" Its keys are {fields}." * bool(fields)
        else:
            shape = f'Give your reply in these parts, each begun as "**Name:**": {fields}.' * bool(fields)
        choices = (f'"{name}" is one of: {", ".join(words)}.' for name, words in self.choices.items())
        return " ".join([shape, *choices, f"Use at most {self.most_words} words." * bool(self.most_words)]).strip()

    def fields_in(self, reply: str) -> dict[str, Any] | None:
        """None unless it has the format."""
        if self.format == "markdown":
            return _parts(reply, self.fields)
        try:
            found = json.loads(fenced[1] if (fenced := _FENCED.search(reply)) else reply)
        except (ValueError, RecursionError):
            return None
        return found if isinstance(found, dict) else None

    def choice_in(self, reply: str, name: str) -> str | None:
        said = str((self.fields_in(reply) or {}).get(name, "")).casefold()
        longest_first = sorted(self.choices[name], key=len, reverse=True)
        return next((each for each in longest_first if re.match(rf"\W*{re.escape(each.casefold())}(?!\w)", said)), None)

    def faults_of(self, reply: str) -> list[str]:
        """They quote nothing of the reply."""
        if (found := self.fields_in(reply)) is None:
            return ["it is not one JSON object"]
        missing = [name for name in self.fields if found.get(name) is None or not str(found[name]).strip()]
        unchosen = (name for name in self.choices if name not in missing and not self.choice_in(reply, name))
        words = len(reply.split())
        return [
            *(f'"{name}" is missing or blank' for name in missing),
            *(f'"{name}" is none of {", ".join(self.choices[name])}' for name in unchosen),
            *[f"it has {words} words, and may have {self.most_words}"] * (words > (self.most_words or words)),
        ]

    def written(self, values: Mapping[str, str]) -> str:
        if self.format == "json":
            return json.dumps(values, ensure_ascii=False)
        return "\n\n".join(f"**{name}:** {value}" for name, value in values.items())

    @property
    def grammar(self) -> str:
        """GBNF for one `Name: text` line for each field."""
        lines = (
            f"{_literal(f'{name}: ')} ({' | '.join(map(_literal, self.choices.get(name, ()))) or 'line'})"
            for name in self.fields
        )
        return "root ::= " + ' "\\n" '.join(lines) + f"\nline ::= [^\\n ] [^\\n]{{0,{_LONGEST_LINE}}}"


def enforcing(contract: Contract, further_faults: Callable[[str], Sequence[str]] = lambda _: ()) -> Toolset:
    toolset = Toolset("contract")

    @toolset.after(SystemPrompt)
    async def state(_run: RunContext, prompt: SystemPrompt) -> None:
        prompt.parts.append(Text.plain(str(contract)))

    @toolset.after(FinalMessage)
    async def hold_to_it(run: RunContext, message: FinalMessage) -> None:
        if not (faults := "; ".join(contract.faults_of(message.text) or await in_thread(further_faults, message.text))):
            return
        repairs = sum(each.reason == "contract" for each in run.log.events(SentBack))
        if repairs >= contract.repairs or not (await run.model.traits()).calls_tools:
            cause = f"Its reply broke its contract{f' {repairs + 1} times' * bool(repairs)}: {faults}."
            raise TallyclawError(cause, without_values=cause)
        message.send_back = "contract", Text.plain(f"Your reply cannot be handed over: {faults}. {contract}")

    return toolset


def _parts(reply: str, names: Sequence[str]) -> dict[str, str]:
    by_folded = {name.casefold(): name for name in names}
    parts: dict[str, list[str]] = {}
    current: list[str] = []
    for line in reply.splitlines():
        label, *rest = re.split("[:：]", line, maxsplit=1)
        if name := by_folded.get(_DECORATION.sub("", label[:200]).casefold()):
            current = parts.setdefault(name, [])
            line = re.sub(r"^[*_]+(?:\s|$)", "", "".join(rest))
        current.append(line)
    return {name: "\n".join(lines).strip() for name, lines in parts.items()}


def _literal(text: str) -> str:
    return json.dumps(text, ensure_ascii=False)
