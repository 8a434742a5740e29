"""Whether a candidate bears on the request at all. Something is always nearest, so rank alone cannot say."""

from collections.abc import Mapping, Sequence

from gateway.domain.memories import Memory
from gateway.domain.messages import Message
from gateway.domain.recall import ON_TOPIC, Candidate, Item, Question
from gateway.language.keywords import terms
from gateway.settings import Settings

OFF_TOPIC, OUTSHONE = "off topic", "far behind the best"
# Closeness runs from 0 at the model's floor to 1 for the same text. These are the least that will do:
# for a memory that is no taste or limit, and for a quote beside a question or a task that is not about the user.
_FOR_A_FACT, _FOR_A_QUOTE, _FOR_A_TASK = 0.12, 0.2, 0.38
# A memory this close answers the request, and loose matches beside it only distract.
_ANSWERS = 0.4
_NEAR_BEST, _NEAR_ANSWER = 0.4, 0.55
# The share of the request's terms that makes a keyword match count by itself.
_COVERED = 0.4


class Gate:
    REASONS = (OFF_TOPIC, OUTSHONE)

    def __init__(
        self,
        memories: Sequence[Candidate[Memory]],
        messages: Sequence[Candidate[Message]],
        question: Question,
        settings: Settings,
    ) -> None:
        self._question, self._floor, self._stop_words = question, settings.embedding.floor, settings.stop_words
        self._memories = self._closenesses(memories, [one.item.text for one in memories])
        self._messages = self._closenesses(messages, [one.item.content for one in messages])
        self._best_memory = max(self._memories.values(), default=0)
        self._best = max(self._best_memory, *self._messages.values(), 0)
        self._answered = question.is_lookup and self._best_memory >= max(_ANSWERS, 0.75 * self._best)
        self._prompted = {
            (one.item.conversation, one.item.turn)
            for one in messages
            if one.item.role == "user" and self._messages[one.item.id] > _FOR_A_FACT
        }
        self._turns: dict[tuple[str, int], float] = {}
        for one in messages:
            turn = one.item.conversation, one.item.turn
            self._turns[turn] = max(self._turns.get(turn, 0), self._messages[one.item.id])

    def memory(self, one: Candidate[Memory]) -> tuple[float, str]:
        """Its relevance from 0 to 1, beside the best; and the verdict."""
        close = self._memories[one.item.id]
        # A taste or a limit matters to requests that share little with it: a nut allergy, to a dessert.
        loose = self._question.looks_back or one.item.category in ("preference", "constraint")
        relevance = close / max(self._best_memory, _ANSWERS)
        if close <= (0 if loose else _FOR_A_FACT):
            return relevance, OFF_TOPIC
        return relevance, OUTSHONE if self._best > _ANSWERS and close < _NEAR_BEST * self._best_memory else ON_TOPIC

    def message(self, one: Candidate[Message], signals: Mapping[str, float]) -> str:
        question, message = self._question, one.item
        # A reply is as close as the message that it answers.
        close = (
            self._turns[message.conversation, message.turn]
            if message.role == "assistant"
            else self._messages[message.id]
        )
        if question.looks_back and signals["said in the period"]:
            return ON_TOPIC
        if self._answered and not question.speaker:
            # A reply to the fact, or to the same question, only says it again.
            echoes = message.role == "assistant" and (message.conversation, message.turn) in self._prompted
            wanted = not echoes or question.role != "user"
            return ON_TOPIC if wanted and close >= _NEAR_ANSWER * self._best else OUTSHONE
        if question.looks_back:
            in_a_matching_talk = self._best > _FOR_A_FACT and signals["conversation"] > 0.3 and message.speaker
            return ON_TOPIC if close > 0 or in_a_matching_talk or signals["keywords"] > 0.5 else OFF_TOPIC
        return (
            ON_TOPIC
            if close >= max(_FOR_A_QUOTE if question.asks else _FOR_A_TASK, _NEAR_BEST * self._best)
            else OFF_TOPIC
        )

    def _closenesses(self, candidates: Sequence[Candidate[Item]], texts: Sequence[str]) -> dict[str, float]:
        best_keyword = max((one.keyword for one in candidates), default=0)
        asked, found = set(self._question.terms), {}
        worded = sorted((one.keyword for one in candidates), reverse=True)[:5]
        for one, text in zip(candidates, texts, strict=True):
            close = max(0, (one.similarity - self._floor) / (1 - self._floor))
            if asked and one.keyword >= max(worded[-1], best_keyword / 2) > 0:
                shared = asked & set(terms(text[:4000], self._stop_words))
                # A code or a number is rare enough to count alone.
                coded = any(len(term) > 3 and not term.isalpha() for term in shared)
                if (cover := max(len(shared) / len(asked), 0.6 * coded)) >= _COVERED:
                    close = max(close + 0.1 * cover, 0.5 * cover * one.keyword / best_keyword + 0.12)
            found[one.item.id] = min(1, close)
        return found
