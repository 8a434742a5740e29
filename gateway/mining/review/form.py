"""What the model is given, and the form of its answer."""

import json
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import Any, Literal, TypeVar

from pydantic import BaseModel, ValidationError
from pydantic_core import from_json

from gateway.dialects.asking import Asking
from gateway.dialects.fields import objects_at, text_at
from gateway.domain.memories import Instruction, Memory
from gateway.domain.messages import Conversation
from gateway.language.dating import undated
from gateway.language.text import all_storable, clipped
from gateway.mining.review.known import Known
from gateway.mining.review.stretch import Turn
from gateway.settings import Settings

_LONGEST_KNOWN, _MOST_ITEMS, _MOST_FIELDS = 200, 40, 20
# In words, since a small model copies a blank example, and some servers show the model no schema.
_FORM = """Answer with one JSON object of four lists, which are mostly empty. In each item "quote" is a few words \
copied exactly from one user message. Numbers refer to "known", where "draft" marks a rough note on this chat.
"notes": one for each fact, drafts too. "text": one sentence that makes sense alone, in the first person and in the \
user's language and words, saying only what now holds. "category": identity, fact, event, preference, constraint (a \
standing limit, such as an allergy, diet or budget), goal, decision or priority. "private": health, money, love, \
faith, politics, law or no (an allergy or diet is no). "names": whom or what it names, each with "name" and \
"relation" to the user. "hints": up to 4 short, varied requests, in the user's language, whose answer this fact would \
change. "same": known notes that say the same. "replaces": known notes that it makes untrue.
"forget": where the user asks to have something forgotten or takes back a rule; "known": all that they mean.
"rules": where the user gives a rule for all later replies, not for one task; "replaces": the rules that it ends.
"mistakes": "known": drafts that are not true of the user, and notes marked "replaced" that still hold."""
_DIGEST = 'Add the keys "title", "summary" and "fields", a list of objects with "name" and "value".'


class Named(BaseModel):
    name: str
    relation: str = ""


class Note(BaseModel):
    quote: str
    text: str
    category: Literal["identity", "fact", "event", "preference", "constraint", "goal", "decision", "priority"] = "fact"
    private: Literal["no", "health", "money", "love", "faith", "politics", "law"] = "no"
    names: list[Named] = []
    hints: list[str] = []
    same: list[int] = []
    replaces: list[int] = []


class Pointer(BaseModel):
    quote: str
    known: list[int]


class Rule(BaseModel):
    quote: str
    replaces: list[int] = []


class Field(BaseModel):
    name: str
    value: str


Item = TypeVar("Item", bound=BaseModel)


@dataclass(frozen=True, slots=True)
class Answer:
    notes: Sequence[Note]
    forget: Sequence[Pointer]
    rules: Sequence[Rule]
    mistakes: Sequence[Pointer]
    title: str
    summary: str
    fields: Sequence[Field]


def asking(turns: Sequence[Turn], known: Known, settings: Settings, digested: Conversation | None = None) -> Asking:
    """For the `digested` conversation, its title, summary and working memory are asked for too."""
    wording, fields = settings.wording, settings.working_memory.template[:_MOST_FIELDS]
    digest = {"summary": digested.summary, "fields": fields} if digested else {}
    chat = [{"assistant": turn.asked, "user": turn.shown} if turn.asked else {"user": turn.shown} for turn in turns]
    listed = {number: _line(item, known) for number, item in enumerate(known.items, 1)}
    given = json.dumps({"known": listed, **digest, "chat": chat}, ensure_ascii=False)
    form: dict[str, Any] = {
        "notes": list[Note],
        "forget": list[Pointer],
        "rules": list[Rule],
        "mistakes": list[Pointer],
    }
    form |= {"title": str, "summary": str, "fields": list[Field]} if digest else {}
    told = [wording.extraction, _FORM, *([wording.digest, _DIGEST] if digest else [])]
    return Asking("\n".join(told), given, _object(form))


def read_answer(text: str) -> Answer | None:
    """All that is whole of the first JSON object in it, whatever is around that and wherever it breaks off."""
    try:
        found = all_storable(from_json(text[text.index("{") :].encode(errors="replace"), allow_partial=True))
    except ValueError:
        return None
    if not any(isinstance(found.get(key), list) for key in ("notes", "forget", "rules", "mistakes")):
        return None

    def items(key: str, form: type[Item]) -> list[Item]:
        return list(_valid(objects_at(found, key)[:_MOST_ITEMS], form))

    lists = items("notes", Note), items("forget", Pointer), items("rules", Rule), items("mistakes", Pointer)
    return Answer(*lists, text_at(found, "title"), text_at(found, "summary"), items("fields", Field))


def _valid(values: Sequence[dict[str, Any]], form: type[Item]) -> Iterator[Item]:
    """A bad field costs only itself, unless the item cannot do without it."""
    for value in values:
        try:
            yield form.model_validate(value)
        except ValidationError as error:
            bad = {fault["loc"][0] for fault in error.errors()}
            with suppress(ValidationError):
                yield form.model_validate({key: its for key, its in value.items() if key not in bad})


def _line(item: Memory | Instruction, known: Known) -> str:
    marks = ["rule"] * isinstance(item, Instruction) + ["draft"] * (item.id in known.drafts)
    marks += ["replaced"] * known.is_displaced(item)
    return f"({', '.join(marks)}) " * bool(marks) + clipped(undated(item.text), _LONGEST_KNOWN)


def _object(fields: dict[str, Any]) -> dict[str, Any]:
    """In the subset of JSON Schema that every provider takes: no references or defaults, and every key required."""
    properties = {name: _schema(kind) for name, kind in fields.items()}
    return {"type": "object", "properties": properties, "required": list(fields), "additionalProperties": False}


def _schema(kind: Any) -> dict[str, Any]:
    if kind in (str, int):
        return {"type": "string" if kind is str else "integer"}
    if getattr(kind, "__origin__", None) is list:
        return {"type": "array", "items": _schema(kind.__args__[0])}
    if getattr(kind, "__origin__", None) is Literal:
        return {"type": "string", "enum": list(kind.__args__)}
    return _object({name: field.annotation for name, field in kind.model_fields.items()})
