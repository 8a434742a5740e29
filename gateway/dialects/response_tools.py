"""The Responses items that are tool steps: the calls that a client answers, and its answers."""

import json
import shlex
from typing import Any

from gateway.dialects import content
from gateway.dialects.document import Document, Path
from gateway.dialects.fields import object_at, objects_at, text_at, value_at
from gateway.domain.prompts import ToolCall

Item = dict[str, Any]

_NAMED = ("function_call", "custom_tool_call", "mcp_approval_request")
_BUILT_IN = ("shell_call", "local_shell_call", "apply_patch_call", "computer_call")
_RESULTS = (*(f"{kind}_output" for kind in (*_NAMED, *_BUILT_IN)), "mcp_approval_response")
_OF_EVERY_CALL = ("type", "id", "call_id", "status", "execution", "caller", "created_by", "pending_safety_checks")


class ToolSteps:
    """Reads items in order. What the provider ran itself is no step: it is inside one reply, with its result."""

    def __init__(self) -> None:
        self._calls: dict[str, Item] = {}

    def call(self, item: Item) -> ToolCall | None:
        kind = text_at(item, "type")
        if kind not in _NAMED and not kind.endswith("_call"):
            return None
        if call_id := text_at(item, "call_id"):
            self._calls[call_id] = item
        if kind in _NAMED:
            return ToolCall(text_at(item, "name"), text_at(item, "arguments") or text_at(item, "input"))
        if _is_hosted(item) or not (kind in _BUILT_IN or item.get("execution") == "client"):
            return None
        name = kind.removeprefix("local_").removesuffix("_call")
        # In one order and with no nulls, since a client's SDK may send the call back in another form.
        return ToolCall(name, json.dumps(_without_nulls(_arguments(name, item)), ensure_ascii=False, sort_keys=True))

    def result(self, item: Item) -> tuple[str, ...] | None:
        kind = text_at(item, "type")
        if kind not in _RESULTS and not kind.endswith("_output"):
            return None
        call = self._calls.get(text_at(item, "call_id"), {})
        if _is_hosted(call) or not (kind in _RESULTS or "client" in (item.get("execution"), call.get("execution"))):
            return None
        parts, failed = _outcome(kind, item, text_at(call, "type"))
        return ("Error:", *parts) if failed or item.get("status") in ("failed", "incomplete") else parts


def extend_result(document: Document, path: Path, item: Item, text: str) -> None:
    """Add `text` where the result has its own. One that has no place for text stays as it is."""
    kind, output = item.get("type"), item.get("output")
    if kind == "mcp_approval_response" and text_at(item, "reason"):
        content.extend(document, path, "reason", text)
    elif kind == "shell_call_output" and isinstance(output, list):
        if output and isinstance(value_at(output[-1], "stdout"), str):
            content.extend(document, (*path, "output", len(output) - 1), "stdout", text)
    elif isinstance(output, str | list):
        content.extend(document, path, "output", text, "input_text")


def _is_hosted(call: Item) -> bool:
    return text_at(call, "environment", "type").startswith("container")


def _arguments(name: str, item: Item) -> Any:
    if name == "shell":
        lines, words = (_strings(value_at(item, "action", key)) for key in ("commands", "command"))
        return {"command": "\n".join(lines) or shlex.join(words)}
    own = {key: value for key, value in item.items() if key not in _OF_EVERY_CALL}
    return object_at(item, "operation") or object_at(item, "arguments") or own


def _outcome(kind: str, item: Item, answers: str) -> tuple[tuple[str, ...], bool]:
    """Its text, and whether that tells of a failure."""
    if kind == "mcp_approval_response":
        return (text_at(item, "reason") or ("Approved." if item.get("approve") else "Refused."),), not item.get(
            "approve"
        )
    if kind == "tool_search_output":
        return tuple(text_at(tool, "name") or text_at(tool, "type") for tool in objects_at(item, "tools")), False
    if kind == "shell_call_output" and (runs := objects_at(item, "output")):
        printed = (text_at(run, stream) for run in runs for stream in ("stdout", "stderr"))
        ends = [object_at(run, "outcome") for run in runs]
        return tuple(filter(None, printed)), any(end.get("exit_code") or end.get("type") == "timeout" for end in ends)
    if kind == "local_shell_call_output" or answers == "local_shell_call":
        # The API gives this JSON no shape. Codex puts the exit code under `metadata`.
        told = content.decoded(text_at(item, "output").encode(errors="replace"))
        return content.texts(item, "output"), bool(
            value_at(told, "exit_code") or value_at(told, "metadata", "exit_code")
        )
    return content.texts(item, "output"), False


def _strings(value: Any) -> list[str]:
    return [one for one in (value if isinstance(value, list) else [value]) if isinstance(one, str)]


def _without_nulls(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _without_nulls(inner) for key, inner in value.items() if inner is not None}
    return [_without_nulls(inner) for inner in value] if isinstance(value, list) else value
