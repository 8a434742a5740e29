"""The type of every setting. Their defaults and help are in config/."""

import re
from collections import Counter
from functools import cached_property
from pathlib import Path
from typing import Annotated, Any, Literal, Self

from platformdirs import user_data_path
from pydantic import AfterValidator, BeforeValidator, Field, PositiveInt, field_validator, model_validator

from gateway.domain.caller import Access, Mode, Placement
from gateway.domain.memories import Category, InstructionCategory, Source
from gateway.settings.clients import Client
from gateway.settings.files import SHIPPED, merged, read_config
from gateway.settings.values import (
    Count,
    Days,
    HttpUrl,
    Id,
    Match,
    Pattern,
    Positive,
    Section,
    Share,
    Tokens,
    Weight,
    Zone,
    url_of,
)


def _key(key: str) -> str:
    if not re.fullmatch(r"[!-~]{16,}", key):
        raise ValueError("a key is 16 or more ASCII characters, with no space")
    return key


def _access(value: Any) -> Any:
    """YAML reads a bare on or off as a boolean."""
    return {True: "on", False: "off"}[value] if isinstance(value, bool) else value


def _listed(value: Any) -> Any:
    return [value] if isinstance(value, str | int) else value


class Server(Section):
    host: str = Field(min_length=1)
    port: int = Field(ge=0, le=65535)
    allowed_hosts: tuple[str, ...]
    allowed_origins: tuple[str, ...]


class Auth(Section):
    keys: dict[Id, Annotated[str, AfterValidator(_key)]] = Field(repr=False)
    allow_keyless: bool

    @field_validator("keys")
    @classmethod
    def _all_differ(cls, keys: dict[str, str]) -> dict[str, str]:
        if len(set(keys.values())) < len(keys):
            raise ValueError("each app needs a key of its own")
        return keys


class Log(Section):
    format: Literal["auto", "text", "json"]
    level: Literal["debug", "info", "warning", "error"]


class Route(Section):
    model: Pattern
    url: HttpUrl | None = None
    litellm: str | None = Field(default=None, min_length=1)
    key_from: str | None = Field(default=None, pattern=r"^[A-Za-z_][A-Za-z0-9_]*$")
    context_window: Tokens | None = None


class Upstream(Section):
    url: HttpUrl | None
    api_key: str | None = Field(repr=False, pattern=r"^[!-~]+$")
    open_paths: tuple[str, ...]
    routes: tuple[Route, ...]
    timeout: Positive


class Storage(Section):
    data_dir: Path | None
    url: Annotated[str, url_of("postgresql", "postgres")] | None = Field(repr=False)

    @property
    def directory(self) -> Path:
        return self.data_dir.expanduser() if self.data_dir else user_data_path("memory-gateway", appauthor=False)


class Index(Section):
    url: HttpUrl | None
    api_key: str | None = Field(repr=False)


class Embedding(Section):
    model: str = Field(min_length=1)
    file: str = Field(min_length=1)
    floor: float = Field(ge=0, lt=1)
    query_prefix: str | None
    passage_prefix: str | None
    other_languages: bool


class Privacy(Section):
    sensitive: Literal["relevant", "never"]

    @property
    def keeps_sensitive(self) -> bool:
        return self.sensitive != "never"


class Identity(Section):
    user_from: tuple[Id, ...]
    conversation_from: tuple[Id, ...]
    default_user: Id | None
    aliases: dict[Id, Annotated[tuple[Id, ...], BeforeValidator(_listed)]]
    projects: bool
    timezone: Zone

    @field_validator("aliases")
    @classmethod
    def _one_person_each(cls, aliases: dict[str, tuple[str, ...]]) -> dict[str, tuple[str, ...]]:
        ids = Counter(id for user, others in aliases.items() for id in {user, *others})
        if twice := [id for id, count in ids.items() if count > 1]:
            raise ValueError(f"{twice[0]} stands for two users: list all of one person's ids under one of them")
        return aliases

    @cached_property
    def user_by_alias(self) -> dict[str, str]:
        return {alias: user for user, others in self.aliases.items() for alias in others}


class Weights(Section):
    confidence: Weight
    recency: Weight
    usage: Weight
    category: Weight
    source: Weight

    @model_validator(mode="after")
    def _not_all_zero(self) -> Self:
        if not any(value for _, value in self):
            raise ValueError("at least one weight must be above 0")
        return self


class Ranking(Section):
    relevance: Share
    weights: Weights
    half_life_days: Positive
    categories: dict[Category, Share]
    sources: dict[Source, Share]


class Recall(Section):
    memories: Count
    mode: Mode
    budget: Count
    history_budget: Count
    max_budget: Count
    handover_hours: Annotated[float, Field(ge=0, le=8760)]
    recent_messages: Count
    timeout: Positive


class Recipe(Section):
    always: dict[Category, Annotated[Count, Field(le=100)]]
    always_budget: Count
    leaves_out: tuple[Category, ...]
    instructions: tuple[InstructionCategory, ...]
    last_conversation: Count


class PromptSettings(Section):
    placement: Placement
    max_added: Count
    context_window: Tokens | None


class SecondPass(Section):
    rounds: int = Field(ge=0, le=10)


class Persona(Section):
    guidelines: tuple[str, ...] = ()
    recent_messages: Count | None = None
    budget: Count | None = None
    history_budget: Count | None = None


class Instructions(Section):
    learn: bool


class Mining(Section):
    threshold: Share
    model: str | None = Field(min_length=1)
    api_base: HttpUrl | None
    imports: bool
    quiet_seconds: Annotated[float, Field(ge=0, le=3600)]
    timeout: Positive
    daily_tokens: Count
    daily_tokens_per_user: Count

    @field_validator("model")
    @classmethod
    def _upstream_in_any_case(cls, model: str | None) -> str | None:
        return model and re.sub(r"(?i)^upstream(?=/|$)", "upstream", model)

    @model_validator(mode="after")
    def _one_address(self) -> Self:
        if self.model == "upstream" and self.api_base:
            raise ValueError("mining.api_base needs the name of its model in mining.model, and not 'upstream'")
        return self

    @property
    def uses_upstream(self) -> bool:
        return (self.model or "").partition("/")[0] == "upstream" and not self.api_base

    @property
    def upstream_model(self) -> str:
        """The cheaper one that `upstream/NAME` names."""
        maker, _, name = (self.model or "").partition("/")
        return name if maker == "upstream" else ""


class WorkingMemory(Section):
    template: tuple[Annotated[str, Field(pattern=r"^\w[\w ]{0,39}$")], ...]
    per: Literal["conversation", "user"]

    def is_shared(self, project: str) -> bool:
        """What is noted in a project must not leave it."""
        return self.per == "user" and not project


class Conversations(Section):
    titles: bool


class Retention(Section):
    message_days: Days | None
    memory_days: Days | None
    unused_memory_days: Days | None
    max_memories: Count | None
    deleted_days: Days | None


class Limits(Section):
    requests_per_minute: PositiveInt | None
    app_requests_per_minute: PositiveInt | None
    stored_bytes: PositiveInt | None
    app_stored_bytes: PositiveInt | None
    open_requests: PositiveInt | None


class Traces(Section):
    days: Days
    count: Count


class Effects(Section):
    memory: Annotated[Access, BeforeValidator(_access)] | None = None
    mode: Mode | None = None
    budget: Count | None = None
    scope: Id | None = None
    placement: Placement | None = None


class Rule(Section):
    match: Match
    set: Effects


class Wording(Section):
    user_context: str
    project_brief: str
    earlier_conversations: str
    user_asked: str
    order_due: str
    order_in_force: str
    order_refers_to: str
    outdated: str
    withdrawn: str
    left_out: str
    will_remember: str
    will_forget: str
    nothing_to_forget: str
    off_the_record: str
    cannot_store: str
    user: str
    assistant: str
    summary: str
    guidelines: tuple[str, ...]
    extraction: str
    digest: str


class Template(Section):
    starts: str = Field(min_length=1)
    ends: str = Field(min_length=1)


class Wrappers(Section):
    templates: tuple[Template, ...]
    app_tags: tuple[str, ...]
    human_tags: tuple[str, ...]
    machine_text: tuple[Pattern, ...]
    final_results: tuple[Pattern, ...]
    reply_tags: tuple[str, ...]


class Tools(Section):
    ignored: Pattern
    searching: Pattern
    changing: Pattern
    scratch: Pattern
    shell: Pattern
    looking: Pattern
    editing: Pattern
    failed: Pattern


class Secrets(Section):
    patterns: tuple[Pattern, ...]


class StopWords(Section):
    en: str
    pt: str


class Settings(Section):
    """All settings. Whatever is not given has its shipped default: `Settings(recall={"memories": 3})`."""

    server: Server
    auth: Auth
    log: Log
    upstream: Upstream
    storage: Storage
    index: Index
    embedding: Embedding
    identity: Identity
    ranking: Ranking
    recall: Recall
    modes: dict[Mode, Recipe]
    prompt: PromptSettings
    second_pass: SecondPass
    personas: dict[Id, Persona]
    instructions: Instructions
    mining: Mining
    working_memory: WorkingMemory
    conversations: Conversations
    privacy: Privacy
    retention: Retention
    limits: Limits
    traces: Traces
    rules: tuple[Rule, ...]
    clients: dict[Id, Client]
    wording: Wording
    wrappers: Wrappers
    tools: Tools
    secrets: Secrets
    activities: dict[str, tuple[str, ...]]
    stop_words: StopWords

    def __init__(self, /, **sections: Any) -> None:
        super().__init__(**merged(read_config(SHIPPED), sections))
