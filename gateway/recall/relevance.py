"""Whether a candidate bears on the request at all. Something is always nearest, so rank alone cannot say."""

from collections.abc import Collection, Mapping, Sequence

from gateway.domain.memories import Memory
from gateway.domain.messages import Message
from gateway.domain.recall import ON_TOPIC, PRIVATE, Candidate, Item, Question
from gateway.language.dating import undated
from gateway.language.keywords import term_set
from gateway.language.passages import is_numbered
from gateway.language.text import aligned, phrases
from gateway.recall.needs import needed
from gateway.recall.signals import short_answers
from gateway.settings import Settings

OFF_TOPIC, OUTSHONE = "off topic", "far behind the best"
# A taste or a limit matters to requests that share little with it: a nut allergy, to a dessert.
LOOSE = ("preference", "constraint")
# Closeness runs from 0 at the model's floor to 1 for the same text. These are the least that will do:
# for a memory that is no taste or limit, and for a quote beside a question or a task that is not about the user.
_FOR_A_FACT, _FOR_A_QUOTE, _FOR_A_TASK = 0.12, 0.2, 0.38
# A memory this close answers the request, and loose matches beside it only distract.
_ANSWERS = 0.4
_NEAR_BEST, _NEAR_ANSWER, _NEAR_ONLY_ANSWER = 0.4, 0.55, 0.7
# The more is stored, the nearer chance alone comes. A match must be so many times as close as the one
# in this place, or else close by any measure.
_CROWD, _LEAD, _SURE_MEMORY, _SURE_ANSWER, _SURE_QUOTE = 15, 4, 0.4, 0.25, 0.52
# The share of the request's terms that makes a keyword match count by itself.
_COVERED = 0.4
# Terms that ask for a name, and say nothing of whose.
_NAMING = frozenset({"name", "call", "nome", "nom", "chama", "cham"})
_UNDER_FLOOR = 0.7
# Characters. A longer message has so many sentences that one is near by chance.
_BRIEF = 350
# The closeness at which a request bears on a private matter.
_FOR_THE_PRIVATE = 0.15
# The log-odds at which a private matter is needed; a limit, such as a medicine, needs less.
_NEEDED_IF_PRIVATE, _NEEDED_IF_A_LIMIT = 0.3, -1.5
# And a message that tells of the user, though it may have left no memory.
_NEEDED_AS_A_QUOTE = 0.5
# And a memory beside one that seems to be the whole answer.
_NEEDED_TOO = 2.4
# The relevance of what is known of someone whom the request means.
_LINKED = 0.9
_ADVICE = phrases(r"recommend\w*|suggest\w*|best|should i|ideas|recomend\w+|sug[ie]r\w+|melhor|devo")
# What someone does not do is a limit, whatever its category.
_ABSTAINS = phrases("i (?:don't|do not|never|can't|cannot|no longer)|(?:eu )?(?:nao|nunca)")
_OF_A_LIST = phrases("steps?|instructions|procedure|passos?|etapas?|instrucoes")


class Gate:
    REASONS = (OFF_TOPIC, OUTSHONE)

    def __init__(
        self,
        memories: Sequence[Candidate[Memory]],
        messages: Sequence[Candidate[Message]],
        rivals: Collection[str],
        question: Question,
        settings: Settings,
    ) -> None:
        """`rivals` are the ids of the memories that could be shown: no other can outshine one."""
        self._question, self._floor, self._stop_words = question, settings.embedding.floor, settings.stop_words
        self._asked = set(question.terms) - _NAMING or set(question.terms)
        self._memories = self._closenesses(memories, [one.item.text for one in memories])
        self._messages = self._closenesses(messages, [one.item.content for one in messages])
        self._memory_bar = min(_SURE_MEMORY, self._above_chance(memories))
        self._message_bar = min(_SURE_ANSWER if question.asks else _SURE_QUOTE, self._above_chance(messages))
        best = max(
            (one.item for one in memories if one.item.id in rivals),
            key=lambda row: self._memories[row.id],
            default=None,
        )
        self._best_memory = self._memories[best.id] if best else 0
        self._best = max(self._best_memory, *self._messages.values(), 0)
        self._answered = question.is_lookup and self._best_memory >= max(_ANSWERS, 0.75 * self._best)
        self._wants_one = question.is_lookup and (question.looks_back or (question.follows_up and question.asks))
        self._unanswered = self._asked - self._terms(best.text if best else "")
        self._of_a_list = question.asks and bool(_OF_A_LIST.search(aligned(question.text)))
        # Advice with nothing to go on gets the nearest taste, even from a little under the floor.
        self._advises = bool(_ADVICE.search(aligned(question.text)))
        self._last_resort = max(
            [_UNDER_FLOOR * self._floor, *(one.similarity for one in memories if one.item.category in LOOSE)]
        )
        self._keeps_sensitive = settings.privacy.keeps_sensitive
        self._needed = needed([one for one in memories if one.item.id in rivals], question)
        self._needed |= {
            one.item.id: one.standing
            for one in messages
            if one.standing or (one.item.tells and one.need > _NEEDED_AS_A_QUOTE)
        }
        # A message that is only a memory's words shares that memory's fate.
        self._verdicts = {
            _bare(one.item.text): self.memory(one)[1] for one in memories if self._wants_one and one.item.id in rivals
        }
        self._told = {
            (one.item.conversation, one.item.turn)
            for one in messages
            if self._verdicts
            and one.item.role == "user"
            and not one.item.name
            and _bare(one.item.content) in self._verdicts
        }
        self._prompted = {
            (one.item.conversation, one.item.turn)
            for one in messages
            if self._answered and one.item.role == "user" and self._messages[one.item.id] > _FOR_A_FACT
        }
        turns = {one.item.id: (one.item.conversation, one.item.turn) for one in messages}
        for answer, asking in short_answers([one.item for one in messages]).items():
            # "Two" is found by "How many children do you have?", and by what led to that.
            led = [self._messages[id] for id, turn in turns.items() if turn == turns[asking]]
            self._messages[answer] = max(self._messages[answer], *led)
        self._tasks = {
            turns[one.item.id]
            for one in messages
            if one.item.role == "user" and one.item.sensitive is not None and not one.item.tells
        }
        self._turns: dict[tuple[str, int], float] = {}
        for one in messages:
            turn = one.item.conversation, one.item.turn
            self._turns[turn] = max(self._turns.get(turn, 0), self._messages[one.item.id])

    def memory(self, one: Candidate[Memory]) -> tuple[float, str]:
        """Its relevance from 0 to 1, beside the best; and the verdict."""
        relevance, verdict = self._by_closeness(one)
        is_needed = one.item.id in self._needed and (
            not self._answered or one.need > _NEEDED_TOO or self._answers_more(one.item)
        )
        if one.item.sensitive and not self._bears(one, one.item.text):
            # A priority or a constraint that the operator set is still shown whatever the topic.
            return relevance, PRIVATE if one.item.from_chat else OFF_TOPIC
        if is_needed or one.is_linked:
            return max(relevance, _LINKED * one.is_linked, 0.85 * self._needed.get(one.item.id, 0)), ON_TOPIC
        return relevance, verdict

    def _answers_more(self, memory: Memory) -> bool:
        """Whether it has a word of the request that the best memory lacks."""
        return bool(self._unanswered & self._terms(memory.text))

    def _bears(self, one: Candidate[Item], text: str) -> bool:
        """Whether the request is on this private matter."""
        # A word or two in common, such as "last year", is not enough here.
        question, close = (
            self._question,
            self._closeness(one.similarity) + bool(one.keyword and self._cover(text) > 0.7),
        )
        if not self._keeps_sensitive and getattr(one.item, "source", "") != "manual":
            return False
        if question.speaker or (one.is_linked and (question.looks_back or question.is_lookup or close > 0)):
            return True
        is_akin = question.sensitive == one.item.sensitive
        least = _NEEDED_IF_A_LIMIT if getattr(one.item, "category", "") == "constraint" else _NEEDED_IF_PRIVATE
        return close >= _FOR_THE_PRIVATE / (1 + is_akin) or (
            one.need >= least - is_akin and one.item.id in self._needed
        )

    def _by_closeness(self, one: Candidate[Memory]) -> tuple[float, str]:
        close = self._memories[one.item.id]
        if not close and not one.similarity and self._floor:
            return 0, OFF_TOPIC
        relevance = min(1, close / max(self._best_memory, _ANSWERS))
        loose = one.item.category in LOOSE or bool(_ABSTAINS.match(aligned(one.item.text[:20])))
        loose |= self._advises and one.item.category == "goal"
        least = max(self._memory_bar, 0 if loose else _FOR_A_FACT)
        if loose and self._advises and not self._best_memory and one.similarity >= self._last_resort:
            return relevance, ON_TOPIC
        if close <= (0 if self._question.looks_back else least):
            return relevance, OFF_TOPIC
        # Beside the one answer, a small model takes any other fact for it.
        behind = self._wants_one and close < _NEAR_ONLY_ANSWER * self._best_memory
        if behind and not self._answers_more(one.item):
            return relevance, OUTSHONE
        return relevance, OUTSHONE if self._best > _ANSWERS and close < _NEAR_BEST * self._best_memory else ON_TOPIC

    def message(self, one: Candidate[Message], signals: Mapping[str, float]) -> str:
        question, message = self._question, one.item
        # A reply is as close as the message that it answers.
        close = (
            self._turns[message.conversation, message.turn]
            if message.role == "assistant"
            else self._messages[message.id]
        )
        if message.sensitive and not self._bears(one, message.content):
            return PRIVATE
        if (
            one.is_linked
            or (message.id in self._needed and not self._answered)
            or (question.looks_back and signals.get("said in the period"))
        ):
            return ON_TOPIC
        if self._is_wanted_list(one):
            return ON_TOPIC
        if self._wants_one and question.role == "user" and (message.conversation, message.turn) in self._told:
            return self._verdicts.get(_bare(message.content), OUTSHONE)
        if self._answered and not question.speaker:
            # A reply to the fact, or to the same question, only says it again.
            echoes = message.role == "assistant" and (message.conversation, message.turn) in self._prompted
            wanted = not echoes or question.role != "user"
            return ON_TOPIC if wanted and close >= _NEAR_ANSWER * self._best else OUTSHONE
        is_about_the_user = question.is_about_the_user
        is_plain = len(message.content) <= _BRIEF if message.role == "user" else question.looks_back
        if is_about_the_user and not (
            (message.conversation, message.turn) not in self._tasks and (is_plain or close > _FOR_A_FACT)
        ):
            # Keywords score low in a long message, however many of them it has.
            is_named = question.looks_back and signals["words covered"] > 0.7
            return ON_TOPIC if is_named or close >= max(_FOR_A_QUOTE, _NEAR_BEST * self._best) else OFF_TOPIC
        if question.looks_back or is_about_the_user:
            in_a_matching_talk = self._best > _FOR_A_FACT and signals["conversation"] > 0.3 and message.speaker
            return ON_TOPIC if close > 0 or in_a_matching_talk or signals["keywords"] > 0.5 else OFF_TOPIC
        least = max(_FOR_A_QUOTE if question.asks else _FOR_A_TASK, _NEAR_BEST * self._best, self._message_bar)
        return ON_TOPIC if close >= least else OFF_TOPIC

    def _is_wanted_list(self, one: Candidate[Message]) -> bool:
        """A question about one step resembles little of the list, and "the last step" none of it."""
        # A list has at least three steps.
        if not self._question.asks or self._answered or "3" not in (text := one.item.content) or not is_numbered(text):
            return False
        close = self._messages[one.item.id]
        # Replies are full of lists; one that the user wrote was given to be used.
        if one.item.role != "user":
            return self._of_a_list and close >= max(_FOR_A_FACT, _NEAR_BEST * self._best)
        if self._of_a_list:
            return close > 0 or one.keyword > 0
        return close > self._message_bar / 2 and bool(self._asked & self._terms(text))

    def _above_chance(self, candidates: Sequence[Candidate[Item]]) -> float:
        """The closeness that stands out among these."""
        crowd = sorted((one.similarity for one in candidates if one.similarity), reverse=True)[:_CROWD]
        # Keyword matches take some of the places.
        return _LEAD * self._closeness(crowd[-1]) if len(crowd) >= _CROWD * 2 // 3 else 0

    def _closeness(self, similarity: float) -> float:
        return max(0, (similarity - self._floor) / (1 - self._floor))

    def _cover(self, text: str) -> float:
        """How much of the request this text has in keywords."""
        own = self._terms(text)
        shared = self._asked & own
        # A code or a number is rare enough to count alone.
        coded = any(len(term) > 3 and not term.isalpha() for term in shared)
        # So is any word of a follow-up's subject.
        words = own.intersection(self._question.context_terms)
        return max(len(shared) / (len(self._asked) or 1), 0.6 * coded, _COVERED * any(len(word) > 1 for word in words))

    def _terms(self, text: str) -> frozenset[str]:
        return term_set(text[:4000], self._stop_words)

    def _closenesses(self, candidates: Sequence[Candidate[Item]], texts: Sequence[str]) -> dict[str, float]:
        worded, found = sorted([one.keyword for one in candidates], reverse=True)[:5] or [0], {}
        best_keyword, least = worded[0], max(worded[-1], worded[0] / 2)
        for one, text in zip(candidates, texts, strict=True):
            close = self._closeness(one.similarity)
            if one.keyword >= least > 0 and (cover := self._cover(text)) >= _COVERED:
                close = max(close + 0.1 * cover, 0.5 * cover * one.keyword / best_keyword + 0.12)
            found[one.item.id] = min(1, close)
        return found


def _bare(text: str) -> str:
    return undated(text[:1000]).casefold().rstrip(".!。 ")
