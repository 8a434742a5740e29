"""How a request names what a provider stores, and how the provider says that it has no such thing."""

from typing import Any, Literal, NamedTuple

from gateway.dialects.fields import objects_at, text_at
from gateway.domain.errors import RequestError


class StoredId(NamedTuple):
    kind: Literal["previous response", "previous message", "item", "response"]
    id: str


class UnknownIdError(RequestError):
    """In the provider's own shape, by which an SDK knows to send the whole history instead."""

    def __init__(self, named: StoredId) -> None:
        is_previous = named.kind == "previous response"
        super().__init__(f"{named.kind.capitalize()} with id '{named.id}' not found.", 400 if is_previous else 404)
        self.body: dict[str, Any]
        if named.kind == "previous message":
            error = {"type": "not_found_error", "message": str(self), "details": {"error_code": "thread_not_found"}}
            self.body = {"type": "error", "error": error}
        else:
            param = {"previous response": "previous_response_id", "item": "input"}.get(named.kind)
            code = "previous_response_not_found" if is_previous else None
            self.body = {"error": {"message": str(self), "type": "invalid_request_error", "param": param, "code": code}}


def stored_ids(body: Any) -> list[StoredId]:
    """`items` is what a provider's conversation is given."""
    items = (item for key in ("input", "items") for item in objects_at(body, key))
    named = (
        StoredId("previous response", text_at(body, "previous_response_id")),
        StoredId("previous message", text_at(body, "thread", "previous_message_id")),
        *(StoredId("item", text_at(item, "id")) for item in items if is_reference(item) or is_bare_reasoning(item)),
    )
    return [one for one in dict.fromkeys(named) if one.id]


def is_reference(item: dict[str, Any]) -> bool:
    """Its type can be left out."""
    return item.get("type") in ("item_reference", None) and "role" not in item and bool(text_at(item, "id"))


def is_bare_reasoning(item: dict[str, Any]) -> bool:
    """The provider looks it up by its id."""
    return item.get("type") == "reasoning" and not (item.get("encrypted_content") or item.get("content"))
