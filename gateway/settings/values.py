"""The kinds of value that settings have."""

import re
from typing import Annotated, Any
from urllib.parse import urlsplit

from pydantic import AfterValidator, BaseModel, BeforeValidator, ConfigDict, Field

from gateway.domain.caller import MAX_ID_LENGTH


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


Share = Annotated[float, Field(ge=0, le=1)]
Weight = Annotated[float, Field(ge=0)]
Count = Annotated[int, Field(ge=0)]
Tokens = Annotated[int, Field(ge=256)]
Positive = Annotated[float, Field(gt=0)]
Days = Annotated[float, Field(gt=0, le=36500)]
Id = Annotated[str, Field(min_length=1, max_length=MAX_ID_LENGTH)]
Pattern = Annotated[re.Pattern[str], BeforeValidator(_compiled)]
HttpUrl = Annotated[str, url_of("http", "https")]


class Section(BaseModel):
    model_config = ConfigDict(
        extra="forbid", frozen=True, allow_inf_nan=False, coerce_numbers_to_str=True, hide_input_in_errors=True
    )


class Match(Section):
    header: dict[str, Pattern] = {}
    model: Pattern | None = None
    system: Pattern | None = None
    user: Pattern | None = None
    schema_name: Pattern | None = Field(default=None, alias="schema")
