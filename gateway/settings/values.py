"""The kinds of value that settings have."""

import re
from enum import StrEnum
from functools import reduce
from types import UnionType
from typing import Annotated, Any, Literal, Union, get_args, get_origin
from urllib.parse import urlsplit
from zoneinfo import ZoneInfo

from pydantic import AfterValidator, BaseModel, BeforeValidator, ConfigDict, Field, ValidationInfo, field_validator

from gateway.domain.caller import MAX_ID_LENGTH
from gateway.domain.zones import zone_named
from gateway.settings.files import merged


def url_of(*schemes: str) -> AfterValidator:
    def check(url: str) -> str:
        parts = urlsplit(url)
        if parts.scheme not in schemes or (parts.scheme.startswith("http") and not parts.hostname) or parts.port == 0:
            raise ValueError(f"must be a URL that starts with {' or '.join(f'{name}://' for name in schemes)}")
        return url.rstrip("/")

    return AfterValidator(check)


def _compiled(pattern: Any) -> Any:
    try:
        return re.compile(pattern) if isinstance(pattern, str) else pattern
    except re.error as error:
        raise ValueError(f"not a regular expression: {error}") from None


def respelled(value: Any, kind: Any) -> Any:
    """Where `kind` is a choice of words, or a list or map of them, "Session Recovery" is `session_recovery`."""
    origin, inner = get_origin(kind), get_args(kind)
    if origin is Literal or (isinstance(kind, type) and issubclass(kind, StrEnum)):
        return {_letters(word): word for word in inner or kind}.get(_letters(value), value) if value else value
    if origin in (Annotated, Union, UnionType):
        return respelled(value, inner[0])
    if origin is tuple and isinstance(value, list | tuple):
        return [respelled(one, inner[0]) for one in value]
    if origin is dict and isinstance(value, dict):
        # The defaults are merged in already, under the usual spelling.
        return reduce(merged, ({respelled(key, inner[0]): one} for key, one in value.items()), dict[str, Any]())
    return value


def _letters(word: object) -> str:
    return re.sub(r"[\s_-]", "", word.lower()) if isinstance(word, str) else ""


Share = Annotated[float, Field(ge=0, le=1)]
Weight = Annotated[float, Field(ge=0)]
Count = Annotated[int, Field(ge=0)]
Tokens = Annotated[int, Field(ge=256)]
Positive = Annotated[float, Field(gt=0)]
Days = Annotated[float, Field(gt=0, le=36500)]
Id = Annotated[str, Field(min_length=1, max_length=MAX_ID_LENGTH)]
Pattern = Annotated[re.Pattern[str], BeforeValidator(_compiled)]
Zone = Annotated[ZoneInfo, BeforeValidator(lambda name: zone_named(str(name)))]
HttpUrl = Annotated[str, url_of("http", "https")]


class Section(BaseModel):
    model_config = ConfigDict(
        extra="forbid", frozen=True, allow_inf_nan=False, coerce_numbers_to_str=True, hide_input_in_errors=True
    )

    @field_validator("*", mode="before")
    @classmethod
    def _in_any_case(cls, value: Any, info: ValidationInfo) -> Any:
        return respelled(value, cls.model_fields[str(info.field_name)].annotation)


class Match(Section):
    header: dict[str, Pattern] = {}
    model: Pattern | None = None
    system: Pattern | None = None
    user: Pattern | None = None
    schema_name: Pattern | None = Field(default=None, alias="schema")
