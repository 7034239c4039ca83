"""As much of each model API as the agents need.

A step is what the model says: `{"text"}`, or a call `{"id", "tool", "input"}`. An `input` that is
a string goes to a free-form tool, such as `apply_patch`.
"""

from __future__ import annotations

import json
import re
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any

Json = dict[str, Any]
# A text that the model is sent, after the id of the call that it answers, if any.
Part = tuple[str | None, str]


@dataclass(frozen=True)
class Api:
    path: str  # a regular expression
    parts: Callable[[Json], Iterator[Part]]
    reply: Callable[[Json, Json], list[Json]]  # the events that say a step, given the request
    last_frame: str = ""


def _text(content: str | list[Json] | None) -> str:
    if isinstance(content, list):
        return "\n".join(block.get("text", "") for block in content)
    return content or ""


def _messages_parts(request: Json) -> Iterator[Part]:
    for message in request["messages"]:
        content = message["content"] if message["role"] != "assistant" else []
        for block in [{"text": content}] if isinstance(content, str) else content:
            yield block.get("tool_use_id"), block.get("text") or _text(block.get("content"))


def _messages_reply(step: Json, request: Json) -> list[Json]:
    if "tool" in step:
        block = {"type": "tool_use", "id": step["id"], "name": step["tool"], "input": {}}
        delta = {"type": "input_json_delta", "partial_json": json.dumps(step["input"])}
    else:
        block = {"type": "text", "text": ""}
        delta = {"type": "text_delta", "text": step["text"]}
    usage = {"input_tokens": 1, "output_tokens": 1}
    message = {"id": f"msg_{time.monotonic_ns()}", "type": "message", "role": "assistant"}
    message |= {"model": request["model"], "content": [], "usage": usage}
    stop_reason = "tool_use" if "tool" in step else "end_turn"
    return [
        {"type": "message_start", "message": message},
        {"type": "content_block_start", "index": 0, "content_block": block},
        {"type": "content_block_delta", "index": 0, "delta": delta},
        {"type": "content_block_stop", "index": 0},
        {"type": "message_delta", "delta": {"stop_reason": stop_reason}, "usage": usage},
        {"type": "message_stop"},
    ]


def _responses_parts(request: Json) -> Iterator[Part]:
    for item in request["input"]:
        if "output" in item:
            yield item["call_id"], _text(item["output"])
        elif item.get("role", "assistant") != "assistant":
            yield from ((None, block.get("text", "")) for block in item["content"])


def _responses_reply(step: Json, request: Json) -> list[Json]:
    if "text" in step:
        content = [{"type": "output_text", "text": step["text"]}]
        item = {"type": "message", "role": "assistant", "content": content}
    else:
        item = {"call_id": step["id"], "name": step["tool"], "namespace": step.get("namespace")}
        if isinstance(step["input"], str):
            item |= {"type": "custom_tool_call", "input": step["input"]}
        else:
            item |= {"type": "function_call", "arguments": json.dumps(step["input"])}
    response = {"id": f"response_{time.monotonic_ns()}"}
    usage = {"input_tokens": 0, "output_tokens": 0, "total_tokens": 0}
    return [
        {"type": "response.created", "response": response},
        {"type": "response.output_item.done", "item": item},
        {"type": "response.completed", "response": response | {"usage": usage}},
    ]


def _chat_parts(request: Json) -> Iterator[Part]:
    for message in request["messages"]:
        if message["role"] != "assistant":
            yield message.get("tool_call_id"), _text(message["content"])


def _chat_reply(step: Json, request: Json) -> list[Json]:
    message: Json = {"role": "assistant", "content": step.get("text")}
    if "tool" in step:
        kind, body = "function", {"arguments": json.dumps(step["input"])}
        if isinstance(step["input"], str):
            kind, body = "custom", {"input": step["input"]}
        call = {"index": 0, "id": step["id"], "type": kind, kind: {"name": step["tool"], **body}}
        message["tool_calls"] = [call]
    choice = {"index": 0, "finish_reason": "tool_calls" if "tool" in step else "stop"}
    is_streamed = request.get("stream")
    completion = {
        "id": f"reply_{time.monotonic_ns()}",
        "object": "chat.completion.chunk" if is_streamed else "chat.completion",
        "created": int(time.time()),
        "model": "mock",
        "choices": [choice | {"delta" if is_streamed else "message": message}],
        "usage": {"prompt_tokens": 1, "completion_tokens": 1, "total_tokens": 2},
    }
    return [completion]


def _gemini_parts(request: Json) -> Iterator[Part]:
    for content in request["contents"]:
        for part in content["parts"] if content["role"] != "model" else ():
            if answer := part.get("functionResponse"):
                call_id = re.search(r"call_\d+", answer.get("id", ""))
                yield call_id and call_id[0], "\n".join(map(str, answer["response"].values()))
            elif "text" in part:
                yield None, part["text"]


def _gemini_reply(step: Json, request: Json) -> list[Json]:
    if "tool" in step:
        part = {"functionCall": {"id": step["id"], "name": step["tool"], "args": step["input"]}}
    else:
        # The side queries, which offer no tool, expect JSON.
        part = {"text": step["text"] if request.get("tools") else "{}"}
    candidate = {"content": {"role": "model", "parts": [part]}, "finishReason": "STOP"}
    usage = {"promptTokenCount": 1, "candidatesTokenCount": 1, "totalTokenCount": 2}
    return [{"candidates": [candidate], "usageMetadata": usage}]


APIS = {
    "messages": Api(r"/v1/messages", _messages_parts, _messages_reply),
    "responses": Api(r"/v1/responses", _responses_parts, _responses_reply),
    "chat": Api(r"/v1/chat/completions", _chat_parts, _chat_reply, "data: [DONE]\n\n"),
    "gemini": Api(r".*:(streamG|g)enerateContent", _gemini_parts, _gemini_reply),
}
