"""The form of a client's description. docs/clients.md says what each key means."""

import re
from typing import Annotated, Self

from pydantic import AfterValidator, Field, model_validator

from gateway.settings.values import Id, Match, Pattern, Section


def _with_a_group(pattern: re.Pattern[str]) -> re.Pattern[str]:
    if not pattern.groups:
        raise ValueError("needs a group, in brackets, around the words that it finds")
    return pattern


Finder = Annotated[Pattern, AfterValidator(_with_a_group)]


class Sign(Match):
    # At the start of any text part of any user message.
    any_part: Pattern | None = None
    # A header, or a key of the body.
    lacks: Id | None = None
    # It does not hold once a person has typed anything beside or after the newest user message.
    unless_typed: bool = False


class Locator(Section):
    header: dict[str, Finder] = Field(default_factory=dict)
    system: Finder | None = None
    any_part: Finder | None = None


class ProjectSources(Section):
    root: tuple[Locator, ...] = ()
    remote: tuple[Locator, ...] = ()
    folder: tuple[Locator, ...] = ()
    in_repository: tuple[Locator, ...] = ()
    dashed_root: tuple[Locator, ...] = ()


class Replacement(Section):
    find: Pattern
    put: str = Field(default="", alias="with")

    @model_validator(mode="after")
    def _fits(self) -> Self:
        try:
            self.find.sub(self.put, "")
        except (re.error, IndexError) as error:
            raise ValueError(f"'with' does not fit 'find': {error}") from None
        return self


class TypedInResult(Section):
    # Any other tool's result could be a file or a page that imitates the form.
    tool: Pattern
    starts: Pattern
    words: Finder


class ClientWrappers(Section):
    speaks_mid_turn: bool = False
    replace: tuple[Replacement, ...] = ()
    tags: tuple[str, ...] = ()
    not_typed: tuple[Pattern, ...] = ()
    last_part: tuple[Pattern, ...] = ()
    in_results: tuple[TypedInResult, ...] = ()


class UserToken(Section):
    header: Id
    stands_for: Id
    secret: str | None = Field(default=None, repr=False, min_length=1)


class _Repointing(Section):
    args: tuple[str, ...] = ()
    env: dict[str, str] = Field(default_factory=dict)


class Variant(_Repointing):
    if_piped: bool = False
    if_set: tuple[str, ...] = ()
    unless_file: tuple[str, ...] = ()


class Launch(_Repointing):
    programs: tuple[str, ...] = ()
    # Its flags that name another folder to work in.
    folder_flags: tuple[str, ...] = ()
    # Its usual provider is not the maker of the API that it speaks.
    needs_upstream: bool = False
    variants: tuple[Variant, ...] = ()


class Client(Section):
    enabled: bool = True
    recognise: tuple[Sign, ...] = ()
    user_from: tuple[Id, ...] = ()
    user_token: UserToken | None = None
    conversation_from: tuple[Id, ...] = ()
    project: ProjectSources = ProjectSources()
    housekeeping: tuple[Sign, ...] = ()
    read_only: tuple[Sign, ...] = ()
    wrappers: ClientWrappers = ClientWrappers()
    run: Launch = Launch()
