"""OpenAI's responses."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import groupby
from typing import Any

from gateway.dialects import content
from gateway.dialects.dialect import Api
from gateway.dialects.document import Document
from gateway.dialects.fields import object_at, objects_at, text_at, value_at
from gateway.dialects.response_tools import ToolSteps, extend_result
from gateway.dialects.stored_ids import is_reference
from gateway.domain.additions import Insertions
from gateway.domain.errors import RequestError
from gateway.domain.prompts import Prompt, Utterance

ENDS_WITH_A_REPLY = ("response.completed", "response.incomplete")
_ENDS = (*ENDS_WITH_A_REPLY, "response.failed", "error")


class Responses:
    api: Api = "responses"

    def __init__(self, takes_second_system: bool = False) -> None:
        """Most servers make a system message of `instructions`, and many chat templates refuse another."""
        self._takes_second_system = takes_second_system

    def read_prompt(self, body: dict[str, Any]) -> Prompt:
        items = input_items(body)
        system = [Utterance("system", content.texts(body, "instructions"))] if body.get("instructions") else []
        kind, previous = text_at(body, "text", "format", "type"), text_at(body, "previous_response_id")
        offered = [body, *filter(_adds_tools, items)]
        tools = (tool for holder in offered for tool in objects_at(holder, "tools"))
        return Prompt(
            model=text_at(body, "model"),
            messages=(*system, *_utterances(items)),
            tools=tuple(text_at(tool, "name") or text_at(tool, "type") for tool in tools),
            schema=text_at(body, "text", "format", "name") or ("" if kind == "text" else kind),
            metadata=object_at(body, "metadata"),
            tool_tokens=sum(map(content.tool_tokens, offered)),
            reply_tokens=content.whole_number(body, "max_output_tokens"),
            binds_prefix=any(map(_is_reasoning, items)) or content.is_marked(items),
            provider_keeps=bool(previous or body.get("conversation")),
            follows=previous,
            provider_stores=body.get("store") is not False or body.get("background") is True,
            in_background=body.get("background") is True,
        )

    def insert(self, document: Document, insertions: Insertions) -> None:
        """Never in `instructions`, which the provider echoes to the client."""
        body, system, after = document.value, insertions.system, dict(insertions.after)
        items = input_items(body)
        messages = [at for at, item in enumerate(items) if not _adds_tools(item)]
        leading = content.system_position([items[at] for at in messages], leading_only=True)
        home = self._instead_of_an_item(body, items) if leading is None else messages[leading]
        if system and home is not None:
            system, after[home] = "", "\n\n".join(filter(None, (system, after.get(home))))
        developer = {"role": "developer", "content": system}
        if isinstance(body.get("input"), list):
            if system:
                document.prepend(("input",), developer)
            for position, text in after.items():
                if "role" in items[position]:
                    content.extend(document, ("input", position), "content", text, "input_text")
                else:
                    extend_result(document, ("input", position), items[position], text)
        elif system:
            said = [{**item, "content": "\n\n".join((item["content"], *after.values()))} for item in items]
            document.put((), "input", [developer, *said])
        elif after:
            content.extend(document, (), "input", after[0])

    def _instead_of_an_item(self, body: dict[str, Any], items: Sequence[dict[str, Any]]) -> int | None:
        """Where ours would not come first, the first user message: like a system message, it stays in its place."""
        if self._takes_second_system or not (body.get("instructions") or body.get("conversation")):
            return None
        return next((at for at, item in enumerate(items) if item.get("role") == "user"), None)

    def read_reply(self, body: Any) -> Utterance | None:
        if value_at(body, "error") or value_at(body, "status") not in ("completed", "incomplete", None):
            return None
        items = objects_at(body, "output")
        answers = [said for said in _utterances(items) if said.role == "assistant"]
        if not answers and not text_at(body, "id"):
            return None
        parts = tuple(part for said in answers for part in said.parts)
        calls = tuple(call for said in answers for call in said.tool_calls)
        item_ids = tuple(filter(None, (text_at(item, "id") for item in items)))
        return Utterance("assistant", parts, tool_calls=calls, id=text_at(body, "id"), item_ids=item_ids)

    def stream_reader(self) -> "ResponsesStream":
        return ResponsesStream()

    def error_body(self, error: RequestError) -> dict[str, Any]:
        return content.openai_error(error)


class ResponsesStream:
    def __init__(self) -> None:
        self.closed, self.id = False, ""
        self._items: list[Any] = []
        self._response: dict[str, Any] | None = None

    def read(self, data: bytes) -> None:
        event = content.decoded(data)
        kind, self.id = text_at(event, "type"), self.id or text_at(event, "response", "id")
        if kind == "response.output_item.done":
            self._items.append(event.get("item"))
        elif kind in ENDS_WITH_A_REPLY and isinstance(response := event.get("response"), dict):
            # Some providers leave the output out of the closing event.
            self._response = {**response, "output": response.get("output") or self._items}
        self.closed |= kind in _ENDS

    def reply(self) -> Utterance | None:
        return Responses().read_reply(self._response) if self._response else None


def input_items(body: dict[str, Any]) -> list[dict[str, Any]]:
    given = body.get("input")
    if isinstance(given, str | None):
        return [] if given is None else [{"role": "user", "content": given}]
    if not isinstance(given, list):
        raise RequestError("'input' must be a string or a list of items.")
    for position, item in enumerate(given):
        if not isinstance(item, dict):
            raise RequestError(f"'input[{position}]' must be an object.")
        if "role" in item:
            content.check_content(item.get("content"), f"input[{position}].content")
    return given


def _utterances(items: Sequence[dict[str, Any]]) -> list[Utterance]:
    """One reply is several items here: its words, and each of its calls."""
    found: list[Utterance] = []
    for role, group in groupby(_each_said(items), lambda said: said.role):
        run = list(group)
        if role == "assistant" and len(run) > 1:
            parts = tuple(part for said in run for part in said.parts)
            calls = tuple(call for said in run for call in said.tool_calls)
            item_ids = tuple(id for said in run for id in said.item_ids)
            run = [replace(run[0], parts=parts, tool_calls=calls, item_ids=item_ids)]
        found += run
    return found


def _each_said(items: Sequence[dict[str, Any]]) -> Iterator[Utterance]:
    steps = ToolSteps()
    for position, item in enumerate(items):
        if is_reference(item):
            # The ids that a client has are those of a reply's items.
            yield Utterance("assistant", position=position, item_ids=(item["id"],))
        elif call := steps.call(item):
            yield Utterance("assistant", tool_calls=(call,), position=position)
        elif (result := steps.result(item)) is not None:
            yield Utterance("tool", result, position=position)
        elif (role := content.ROLES.get(text_at(item, "role"))) and not _adds_tools(item):
            yield Utterance(role, content.texts(item), has_media=content.has_media(item), position=position)


def _is_reasoning(item: dict[str, Any]) -> bool:
    return item.get("type") == "reasoning" or (is_reference(item) and item["id"].startswith("rs_"))


def _adds_tools(item: dict[str, Any]) -> bool:
    """It has the developer's role, but is no message and takes no text."""
    return item.get("type") == "additional_tools"
