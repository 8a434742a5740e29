"""The gateway's own question to a model, in each wire format."""

from typing import Any, NamedTuple

from gateway.dialects.dialect import Api
from gateway.dialects.fields import objects_at, value_at

Json = dict[str, Any]
_COUNTS = (
    *("prompt_tokens", "completion_tokens", "input_tokens", "output_tokens"),
    *("cache_creation_input_tokens", "cache_read_input_tokens"),
)


class Asking(NamedTuple):
    instructions: str
    given: str
    schema: Json


class Manner(NamedTuple):
    with_schema: bool
    # A reasoning model refuses a temperature, or loops at a low one.
    for_reasoning: bool
    # OpenAI's reasoning models insist on the second name, and Ollama ignores it.
    limit_name: str = "max_tokens"


NEW_LIMIT_NAME = "max_completion_tokens"
# In the order in which they are tried. No provider says beforehand which it takes.
MANNERS = (Manner(True, False), Manner(True, True), Manner(False, False), Manner(False, True))


def request_body(api: Api, model: str, asking: Asking, manner: Manner, limit: int) -> Json:
    system, user = {"role": "system", "content": asking.instructions}, {"role": "user", "content": asking.given}
    named = {"name": "review", "strict": True, "schema": asking.schema}
    body: Json = {"model": model} if manner.for_reasoning else {"model": model, "temperature": 0}
    form: Json
    if api == "messages":
        body |= {"system": asking.instructions, "messages": [user], "max_tokens": limit}
        form = {"output_config": {"format": {"type": "json_schema", "schema": asking.schema}}}
    elif api == "responses":
        body |= {"instructions": asking.instructions, "input": [user], "max_output_tokens": limit, "store": False}
        body |= {"reasoning": {"effort": "low"}} if manner.for_reasoning and manner.with_schema else {}
        form = {"text": {"format": {"type": "json_schema", **named}}}
    else:
        body |= {"messages": [system, user], manner.limit_name: limit}
        body |= {"reasoning_effort": "low"} if manner.for_reasoning and manner.with_schema else {}
        form = {"response_format": {"type": "json_schema", "json_schema": named}}
    return body | form if manner.with_schema else body


def was_cut(reply: Any) -> bool:
    """Whether it ended at the limit."""
    ends = [value_at(one, "finish_reason") for one in objects_at(reply, "choices")]
    ends += [value_at(reply, "stop_reason"), value_at(reply, "status")]
    return any(end in ("length", "max_tokens", "incomplete") for end in ends)


def tokens_used(reply: Any) -> int:
    """As the provider counted them; 0 if it did not say."""
    counts = {name: value_at(reply, "usage", name) for name in (*_COUNTS, "total_tokens")}
    known = {name: count for name, count in counts.items() if type(count) is int and 0 < count < 10**8}
    return known.pop("total_tokens", 0) or sum(known.values())
