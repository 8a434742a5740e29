"""The records in a file, each after the user that it names. The format is told from each item's fields."""

from collections import defaultdict
from collections.abc import Iterable, Iterator

from pydantic import ValidationError

from gateway.domain.errors import RequestError
from gateway.transfer.formats import chatgpt, claude, gemini, librechat, mem0, open_webui
from gateway.transfer.formats.foreign import Item
from gateway.transfer.formats.values import Placed
from gateway.transfer.records import TYPES, Record, explained, read_record, type_of

# The user is "" where none is named, and None for what is not to be remembered.
Found = tuple[str | None, list[Record]]
LOOKED_FOR = (
    "this gateway's records (type), ChatGPT's conversations (mapping), Claude's (chat_messages, memory_files), "
    "Gemini's activity (header, title, time), Open WebUI's chats (chat, history), LibreChat's (conversationId) "
    "and Mem0's memories (memory)"
)
_TELLING_FIELDS: dict[str, type[Item | gemini.Activity]] = {
    "conversationId": librechat.Conversation,
    "mapping": chatgpt.Conversation,
    "chat_messages": claude.Conversation,
    "conversations_memory": claude.Memories,
    "project_memories": claude.Memories,
    "memory_files": claude.Memories,
    "chat": open_webui.Chat,
    "history": open_webui.Chat,
    "header time": gemini.Activity,
    "memory": mem0.Row,
    "new_memory": mem0.Row,
    "event id": mem0.Row,
    "content user_id id": open_webui.Memory,
    "key value": librechat.Memory,
}


def read_records(values: Iterable[Placed]) -> Iterator[Found]:
    reader = _Reader()
    for place, value in values:
        try:
            for item in _items(value):
                yield from reader.take(item)
        except ValidationError as error:
            raise RequestError(f"{place}: {explained(error)}") from None
        except RequestError as error:
            raise RequestError(f"{place}: {error}") from None
    yield from reader.rest()


class _Reader:
    """Holds back what cannot be told before the file's end."""

    def __init__(self) -> None:
        # Each ChatGPT conversation repeats the custom instructions of its day, and only the newest still hold.
        self._customization: list[Record] = []
        self._customized_at = 0.0
        self._activity: list[gemini.Activity] = []
        self._events = defaultdict[tuple[str, str], list[mem0.Row]](list)

    def take(self, item: Record | Item | gemini.Activity) -> Iterator[Found]:
        if isinstance(item, Record):
            yield "", [item]
        elif isinstance(item, gemini.Activity):
            self._activity += [item] * item.is_geminis
        elif isinstance(item, mem0.Row) and item.is_event:
            # Only now can an error name its place.
            item.records()
            self._events[item.user_id, item.id or item.memory].append(item)
        else:
            yield item.whose, item.records()
        if isinstance(item, chatgpt.Conversation) and not item.is_do_not_remember:
            at = item.create_time.timestamp() if item.create_time else 0
            if at >= self._customized_at and (found := item.customization()) is not None:
                self._customization, self._customized_at = found, at

    def rest(self) -> Iterator[Found]:
        if self._customization or self._activity:
            yield "", [*self._customization, *gemini.conversations(self._activity)]
        for (user, _), events in self._events.items():
            yield user, list(mem0.outcome(events))


def _items(value: object) -> list[Record | Item | gemini.Activity]:
    if isinstance(value, dict):
        is_ours = str(type_of(value)) in TYPES and "conversationId" not in value
        for fields, kind in () if is_ours else _TELLING_FIELDS.items():
            if all(field in value for field in fields.split()):
                return [kind.model_validate(value)]
        if "type" in value or is_ours:
            return [read_record(value)]
        if "data_files" in value:
            names = ", ".join(claude.Manifest.model_validate(value).wanted) or "the zips"
            raise RequestError(
                f"this is the manifest of a Claude export, and holds only links. Download and import {names}"
            )
        if "event_id" in value:
            raise RequestError(
                "Mem0 had only queued this `add`, so its reply holds no memory. Import what get_all gives"
            )
    if (rows := mem0.rows_in(value)) or mem0.is_empty_result(value):
        return [mem0.Row.model_validate(row) for row in rows]
    if not isinstance(value, dict):
        return [read_record(value)]
    raise RequestError(f"neither a record nor a part of a known export. Looked for {LOOKED_FOR}")
