"""Which of the memories that were shown a reply drew on."""

from collections.abc import Sequence

from gateway.domain.memories import Memory
from gateway.language.dating import undated
from gateway.language.keywords import terms
from gateway.settings.schema import StopWords

_READ = 20_000


def drawn_on(shown: Sequence[Memory], asked: str, reply: str, stop_words: StopWords) -> list[Memory]:
    """Those whose words the reply has, where it could not have had them from the question."""
    given, said = set(terms(asked[:_READ], stop_words)), set(terms(reply[:_READ], stop_words))
    used = []
    for memory in shown:
        text = undated(memory.text)
        own = set(terms(text, stop_words)) - given
        names = set(terms(" ".join(word for word in text.split()[1:] if not word.islower()), stop_words)) & own
        # Where a memory has a name or a number, that is its point.
        if names & said or (own and len(own & said) >= (3 if names else min(3, len(own) / 2))):
            used.append(memory)
    return used
