"""Our messages in pydantic-ai's terms, and back."""

import json
from typing import Any

from pydantic_ai import messages as ai
from pydantic_ai.models import ModelRequestParameters
from pydantic_ai.tools import ToolDefinition

from tallyclaw.models.messages import Reply, Request, ToolCall, UserMessage


def to_messages(request: Request, model: str) -> list[ai.ModelMessage]:
    history: list[ai.ModelMessage] = []
    for message in request.messages:
        if isinstance(message, Reply):
            history.append(_to_response(message, model))
            continue
        part: ai.ModelRequestPart = (
            ai.UserPromptPart(message.text.full)
            if isinstance(message, UserMessage)
            else ai.ToolReturnPart(message.name, message.text.full, message.call_id)
        )
        earlier = history.pop().parts if history and isinstance(history[-1], ai.ModelRequest) else []
        history.append(ai.ModelRequest([*earlier, part], instructions=request.instructions.full))
    return history


def to_parameters(request: Request) -> ModelRequestParameters:
    tools = [
        ToolDefinition(
            name=tool.name, description=tool.description, parameters_json_schema=tool.parameters, strict=False
        )
        for tool in request.tools
    ]
    return ModelRequestParameters(function_tools=tools)


def to_reply(response: ai.ModelResponse, model: str) -> Reply:
    signed = any(isinstance(part, ai.ThinkingPart) or part.provider_details for part in response.parts)
    stored = ai.ModelMessagesTypeAdapter.dump_python([response], mode="json") if signed else None
    return Reply(
        text=response.text or "",
        calls=tuple(
            ToolCall(id=call.tool_call_id, name=call.tool_name, arguments=_arguments(call.args))
            for call in response.tool_calls
        ),
        cut_short=response.finish_reason == "length",
        provider_state={"model": model, "response": stored} if signed else None,
    )


def _to_response(reply: Reply, model: str) -> ai.ModelMessage:
    if reply.provider_state and reply.provider_state["model"] == model:
        return ai.ModelMessagesTypeAdapter.validate_python(reply.provider_state["response"])[0]
    calls = [
        ai.ToolCallPart(call.name, call.arguments if isinstance(call.arguments, dict) else {}, call.id)
        for call in reply.calls
    ]
    return ai.ModelResponse([ai.TextPart(reply.text or "(no reply)"), *calls] if reply.text or not calls else calls)


def _arguments(sent: str | dict[str, Any] | None) -> dict[str, Any] | str:
    if not sent or isinstance(sent, dict):
        return sent or {}
    try:
        parsed = json.loads(sent, strict=False)
    except (ValueError, RecursionError):
        return sent
    return parsed if isinstance(parsed, dict) else sent
