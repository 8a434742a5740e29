"""What recall hands to the rewriter."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from datetime import datetime
from typing import Generic, Literal, NamedTuple, TypeVar

from gateway.domain.memories import Instruction, Memory
from gateway.domain.messages import Message
from gateway.domain.orders import ActiveOrder
from gateway.domain.periods import Period
from gateway.domain.readings import Part
from gateway.domain.tallies import Tally

Item = TypeVar("Item", Memory, Message)


# Tuples, since a request makes hundreds, and a frozen dataclass takes four times as long to make.
class Candidate(NamedTuple, Generic[Item]):
    """Something that could be shown, with what the index said of it."""

    item: Item
    # Its cosine with the query, and its BM25 score. 0 where it was not among the index's best.
    similarity: float = 0.0
    keyword: float = 0.0
    # Which of its passages matched best.
    passage: int = 0
    # The log-odds that the request needs it, though they may share no word.
    need: float = -math.inf
    # Of a message that told a needed fact: how that stands among them, up to 1.
    standing: float = 0.0
    # It names someone whom the request calls "my sister", say.
    is_linked: bool = False


@dataclass(frozen=True, slots=True)
class Found:
    memories: Sequence[Candidate[Memory]]
    messages: Sequence[Candidate[Message]]


class Ranked(NamedTuple, Generic[Item]):
    item: Item
    score: float
    parts: Mapping[str, float]
    # Why it is offered or, if not `kept`, why not.
    reason: str
    kept: bool
    passage: int = 0


ON_TOPIC, ALWAYS, PROFILE, PRIVATE = "on topic", "always shown", "in the profile", "private"


@dataclass(frozen=True, slots=True)
class Question:
    """What a request is looking for."""

    text: str
    terms: tuple[str, ...] = ()
    follows_up: bool = False
    # For a follow-up: the earlier words that hold its subject.
    context: str = ""
    context_terms: tuple[str, ...] = ()
    # Whose words it asks about: a speaker's name, or else a role.
    speaker: str = ""
    role: str = ""
    periods: tuple[Period, ...] = ()
    asks_when: bool = False
    # A question, and not a task to carry out; and one with a single short answer.
    asks: bool = False
    is_lookup: bool = False
    # It asks about the user or an earlier talk; about what used to be so; about where the last talk ended.
    looks_back: bool = False
    wants_history: bool = False
    # The reader too takes it for a question about the past.
    recalls: bool = False
    # The log-odds that its answer depends on who asks.
    personal: float = 0
    resumes: bool = False
    # The words for people and things of the user's that it does not name; and the private matter that it is on.
    relations: tuple[str, ...] = ()
    sensitive: str = ""

    @property
    def is_personal(self) -> bool:
        return self.personal > 0

    @property
    def is_about_the_user(self) -> bool:
        return self.role == "user" and (self.is_personal or self.looks_back)


@dataclass(frozen=True, slots=True)
class Promise:
    """What this turn's request to remember or forget will come to."""

    outcome: Literal["will_remember", "will_forget", "nothing_to_forget", "off_the_record", "cannot_store"]
    # The ids of what will be gone.
    gone: frozenset[str] = frozenset()


@dataclass(frozen=True, slots=True)
class Recollection:
    turn: int
    # The request names a response format, or asks for one in words.
    asks_for_format: bool = False
    instructions: Sequence[Instruction] = ()
    memories: Sequence[Ranked[Memory]] = ()
    quotes: Sequence[Ranked[Message]] = ()
    orders: Sequence[ActiveOrder] = ()
    history: Sequence[Tally] = ()
    # Messages that are shown all together, oldest first.
    series: Sequence[Message] = ()
    # The end of the previous conversation.
    resumed: Sequence[Message] = ()
    # Of the project: its memories, the likeliest to matter first; and the end of its last conversation.
    brief: Sequence[Memory] = ()
    last_task: Sequence[Message] = ()
    # This conversation, and the last hours with other agents, oldest first.
    recent: Sequence[Message] = ()
    summary: str = ""
    working_memory: Mapping[str, str] = field(default_factory=dict)
    previous_message_at: datetime | None = None
    # How the request reads by itself, without the reply before it.
    glance: Sequence[Part] = ()
    # The request does not ask what was said, so of a quote the sentence that matched will do.
    is_brief: bool = False
    # It does ask.
    recalls: bool = False
    promise: Promise | None = None

    def promising(self, promise: Promise | None) -> "Recollection":
        """What is about to be forgotten is not shown one last time."""
        if not promise:
            return self
        return replace(
            self,
            promise=promise,
            instructions=[one for one in self.instructions if one.id not in promise.gone],
            orders=[one for one in self.orders if one.order.id not in promise.gone],
            memories=[] if promise.gone else self.memories,
            quotes=[] if promise.gone else self.quotes,
            brief=[one for one in self.brief if one.id not in promise.gone],
            last_task=[] if promise.gone else self.last_task,
        )
