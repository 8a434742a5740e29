"""An agent's tool calls that changed something. Their results only say whether they worked."""

import json
import re
from collections.abc import Iterator, Sequence
from typing import Any, Literal, get_args

from gateway.domain.findings import Finding
from gateway.domain.messages import Message
from gateway.domain.prompts import ToolCall
from gateway.language.secrets import REDACTED
from gateway.language.text import one_line
from gateway.settings.schema import Tools

ToolKind = Literal["scratch", "shell", "ignored", "searching", "changing"]
_KINDS: tuple[ToolKind, ...] = get_args(ToolKind)
_FAILED = re.compile(
    r"""(?i)\A\W{0,3}(?:error|erro|failed|failure|exception|traceback|denied|unauthori[sz]ed|forbidden|invalid"""
    r"""|could ?n[o']t|cannot|unable|[45]\d\d\b)|"(?:ok|success)":\s*false|"errors?":\s*"""
    r"""(?!null|false|""|\[\]|\{\}|0|\s)|"(?:status|code|status_code)":\s*"?(?:error|fail|denied|reject|[45]\d\d\b)"""
    r"""|\b(?:failed|not\ found|permission\ denied|timed\ out|was\ (?:rejected|declined|denied)|an\ error|n[o']t\ """
    r"""(?:approved|allowed))\b(?!":\s*(?:0|false|\[\]))""",
    re.VERBOSE,
)
_REFUSED = re.compile(
    r"""(?i)['"](?:ok|success|succeeded)['"]:\s*false|['"]is_?error['"]:\s*true|'error':\s*['{]"""
    r"""|\b(?:(?:limit|quota) (?:exceeded|reached)|insufficient|unavailable|already exists|does ?n[o']t exist"""
    r"""|could ?n[o']t|unable to|user (?:cancell?ed|declined|rejected|denied)|(?:cancell?ed|declined|rejected) by"""
    r"""|(?:requires|awaiting|pending) (?:approval|confirmation)|n[aã]o foi poss[ií]vel|falh(?:a|ou))\b"""
)
_NEW_ID = re.compile(r'"(?:id|number|key|reference|\w{1,20}_id)":\s*"?([\w#-]{1,24})["\s,}]')
_NAMES = ("title", "name", "subject", "summary", "path", "filename", "file_path")
_BULKY = ("content", "body", "text", "html", "data", "description", "message")
_LONGEST_VALUE, _MOST_DETAILS, _DEEPEST = 80, 4, 3


def tool_words(name: str) -> str:
    """Of an MCP tool's name (mcp__server__tool), only the tool's own part."""
    return " ".join(re.findall(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])", name.rpartition("__")[2])).lower()


def tool_kind(call: ToolCall, tools: Tools) -> ToolKind | None:
    if call.memory_tools:
        return "ignored"
    return next((kind for kind in _KINDS if getattr(tools, kind).search(tool_words(call.name))), None)


def calls_with_results(steps: Sequence[Message]) -> Iterator[tuple[ToolCall, Message]]:
    for at, step in enumerate(steps):
        for call, result in zip(step.tool_calls, steps[at + 1 : at + 1 + len(step.tool_calls)], strict=False):
            if result.role == "tool":
                yield call, result


def actions(steps: Sequence[Message], tools: Tools) -> list[Finding]:
    found = []
    for call, result in calls_with_results(steps):
        if tool_kind(call, tools) == "changing" and _worked(call, result.content) and (details := _details(call)):
            made = _NEW_ID.search(result.content)
            details += [f"id {made[1]}"] if made and made[1] not in call.arguments else []
            found.append(
                Finding(f"The assistant did this: {tool_words(call.name)}, {', '.join(details)}.", "action", 0.95)
            )
    return found


def _worked(call: ToolCall, result: str) -> bool:
    # A result repeats what it was given, and a ticket may well be called "Login failed".
    for _, value in _arguments(call):
        if isinstance(value, str) and " " in value:
            result = result.replace(value, "x")
    return not (_FAILED.search(result) or _REFUSED.search(result))


def _arguments(call: ToolCall) -> list[tuple[str, Any]]:
    try:
        return list(_leaves(json.loads(call.arguments), _DEEPEST))
    except (ValueError, RecursionError):
        return []


def _leaves(arguments: Any, depth: int) -> Iterator[tuple[str, Any]]:
    for key, value in arguments.items() if isinstance(arguments, dict) and depth else ():
        yield from _leaves(value, depth - 1) if isinstance(value, dict) else [(key, value)]


def _details(call: ToolCall) -> list[str]:
    details = []
    for key, value in sorted(_arguments(call), key=lambda item: item[0] not in _NAMES):
        text = one_line(", ".join(map(str, value)) if isinstance(value, list) else str(value))
        if (
            value not in (None, "", [])
            and key not in _BULKY
            and len(text) <= _LONGEST_VALUE
            and REDACTED not in text
            and "{" not in text
        ):
            details.append(f'"{text}"' if key in _NAMES else f"{key.replace('_', ' ')} {text}")
    return details[:_MOST_DETAILS]
