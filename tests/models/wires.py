"""Streams in each provider's wire format, for the scripted server to play."""

import json
from typing import NamedTuple

from livectx.models import ToolSpec
from tests.model_server import chunk, ending, says, tool_call

KEY = "key-0123456789abcdef"
SIGNATURE = "c2lnbmF0dXJl"
ARGUMENTS = {"value1": "서울"}
WEATHER = ToolSpec(
    "weather", "Now.", {"type": "object", "properties": {"value1": {"type": "string"}}}
)


def anthropic(stop, *blocks):
    """https://platform.claude.com/docs/build-with-claude/streaming"""
    usage = {"input_tokens": 60, "cache_read_input_tokens": 40, "output_tokens": 1}
    message = {
        "id": "msg_1",
        "type": "message",
        "role": "assistant",
        "content": [],
        "model": "m",
        "usage": usage,
    }
    events = [{"type": "message_start", "message": message}, {"type": "ping"}]
    for index, (block, *deltas) in enumerate(blocks):
        events.append({"type": "content_block_start", "index": index, "content_block": block})
        events += [
            {"type": "content_block_delta", "index": index, "delta": delta} for delta in deltas
        ]
        events.append({"type": "content_block_stop", "index": index})
    end = {"type": "message_delta", "delta": {"stop_reason": stop}, "usage": {"output_tokens": 10}}
    return [*events, end, {"type": "message_stop"}]


def gemini(*parts):
    """streamGenerateContent with alt=sse: each event is a GenerateContentResponse."""
    events = [
        {"candidates": [{"content": {"role": "model", "parts": [part]}, "index": 0}]}
        for part in parts
    ]
    events[-1]["candidates"][0]["finishReason"] = "STOP"
    events[-1]["usageMetadata"] = {
        "promptTokenCount": 100,
        "candidatesTokenCount": 10,
        "totalTokenCount": 110,
    }
    return events


def responses(*items, **counts):
    """OpenAI's Responses API. An item is its first form, its last, and the events between."""
    response = {
        "id": "resp_1",
        "object": "response",
        "created_at": 1_700_000_000,
        "model": "gpt-6.1-sol",
        "output": [],
    }
    events = [{"type": "response.created", "response": response | {"status": "in_progress"}}]
    for index, (first, last, *deltas) in enumerate(items):
        events.append({"type": "response.output_item.added", "output_index": index, "item": first})
        events += [{"item_id": first["id"], "output_index": index} | delta for delta in deltas]
        events.append(
            {"type": "response.output_item.done", "output_index": index, "item": first | last}
        )
    usage = {"input_tokens": 100, "output_tokens": 10, "total_tokens": 110} | counts
    output = [first | last for first, last, *_ in items]
    events.append(
        {
            "type": "response.completed",
            "response": response | {"status": "completed", "usage": usage},
        }
    )
    events[-1]["response"]["output"] = output
    return [event | {"sequence_number": number} for number, event in enumerate(events)]


class Wire(NamedTuple):
    name: str
    root: str
    path: str
    key_header: str
    signed_call: list
    answer: list


PIECES = ("Light ", "rain.")
CALL = tool_call("weather", json.dumps(ARGUMENTS), index=0, id="call_1")
WIRES = {
    "anthropic": Wire(
        "claude-sonnet-5-5",
        "",
        "/v1/messages",
        "authorization",
        anthropic(
            "tool_use",
            (
                {"type": "thinking", "thinking": "", "signature": ""},
                {"type": "thinking_delta", "thinking": "Look it up."},
                {"type": "signature_delta", "signature": SIGNATURE},
            ),
            (
                {"type": "tool_use", "id": "toolu_1", "name": "weather", "input": {}},
                *(
                    {"type": "input_json_delta", "partial_json": piece}
                    for piece in ("", '{"value1":', '"서울"}')
                ),
            ),
        ),
        anthropic(
            "end_turn",
            ({"type": "text", "text": ""}, *({"type": "text_delta", "text": p} for p in PIECES)),
        ),
    ),
    "gemini": Wire(
        "gemini-3.5-flash",
        "",
        "/v1beta/models/gemini-3.5-flash:streamGenerateContent",
        "x-goog-api-key",
        gemini(
            {"functionCall": {"name": "weather", "args": ARGUMENTS}, "thoughtSignature": SIGNATURE}
        ),
        gemini(*({"text": piece} for piece in PIECES)),
    ),
    "openai": Wire(
        "gpt-6.1-sol",
        "/v1",
        "/v1/responses",
        "authorization",
        responses(
            ({"type": "reasoning", "id": "rs_1", "summary": []}, {"encrypted_content": SIGNATURE}),
            (
                {
                    "type": "function_call",
                    "id": "fc_1",
                    "call_id": "call_1",
                    "name": "weather",
                    "arguments": "",
                },
                {"arguments": json.dumps(ARGUMENTS), "status": "completed"},
                {"type": "response.function_call_arguments.delta", "delta": json.dumps(ARGUMENTS)},
            ),
        ),
        responses(
            (
                {
                    "type": "message",
                    "id": "msg_1",
                    "role": "assistant",
                    "status": "in_progress",
                    "content": [],
                },
                {
                    "status": "completed",
                    "content": [{"type": "output_text", "text": "Light rain.", "annotations": []}],
                },
                *(
                    {
                        "type": "response.output_text.delta",
                        "content_index": 0,
                        "delta": p,
                        "logprobs": [],
                    }
                    for p in PIECES
                ),
            )
        ),
    ),
    "openrouter": Wire(
        "google/gemini-3.5-flash",
        "/api/v1",
        "/api/v1/chat/completions",
        "authorization",
        [
            ": OPENROUTER PROCESSING\n\n",
            chunk(
                {
                    "reasoning_details": [
                        {"type": "reasoning.encrypted", "data": SIGNATURE, "index": 0}
                    ]
                }
            ),
            chunk({"tool_calls": [CALL]}),
            *ending("tool_calls"),
        ],
        says(*PIECES),
    ),
    "ollama": Wire(
        "qwen3",
        "",
        "/v1/chat/completions",
        "authorization",
        [
            chunk({"content": "", "reasoning": SIGNATURE}),
            chunk({"tool_calls": [CALL]}),
            *ending("tool_calls"),
        ],
        says(*PIECES),
    ),
}
