"""A request's turns, and where the newest stands among the stored ones."""

from dataclasses import dataclass

from gateway.domain.messages import Place
from gateway.domain.prompts import Prompt
from gateway.transcript.turns import StoredTurns


@dataclass(frozen=True, slots=True)
class Thread:
    # With the history that the provider keeps, if it keeps any.
    prompt: Prompt
    turns: StoredTurns
    # The last erasure that was known before anything was read for it.
    erasure_noted: int
    # An earlier turn of the user's still waits for the database, so `place` may be wrong.
    follows_unstored: bool
    # None where no person speaks, or the database did not answer.
    place: Place | None = None
    is_located: bool = False

    @property
    def may_be_a_turn(self) -> bool:
        return self.place is not None or not self.is_located
