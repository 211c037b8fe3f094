"""PandasAI's `chat`, with its defaults. The model gets the one message that its LiteLLM extension would send."""

from typing import Any

import host
import pandasai
from pandasai.llm.base import LLM


class Hosted(LLM):
    type = "hosted"

    def call(self, instruction: Any, context: Any = None) -> str:
        return host.complete([{"role": "user", "content": instruction.to_string()}])


def ask(question: str) -> Any:
    response = pandasai.chat(question, *frames)
    if response.type == "error":
        raise RuntimeError(response.error)
    return response.value


pandasai.config.set({"llm": Hosted()})
frames = [pandasai.DataFrame(frame, _table_name=name.lower()) for name, frame in host.tables().items()]
host.answer_with(ask)
