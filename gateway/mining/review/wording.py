"""From the model's note to a finding: in its wording where that is faithful, and else in the user's own."""

import re
from collections.abc import Sequence
from dataclasses import replace

from gateway.domain.findings import Finding
from gateway.domain.memories import Memory
from gateway.domain.names import Name
from gateway.domain.readings import TELLING
from gateway.language.dating import undated
from gateway.language.keywords import is_named, stems, terms
from gateway.language.passages import THEN
from gateway.language.secrets import redact
from gateway.language.sentences import sentences
from gateway.language.text import one_line
from gateway.mining.findings import LONGEST_MEMORY, dated_finding, findings
from gateway.mining.reading import said_at
from gateway.mining.review.form import Note
from gateway.mining.review.stretch import Turn
from gateway.mining.review.support import Source, missing, share_in
from gateway.models.local import Models
from gateway.settings import Settings

_CONFIDENCE = 0.9
_HINTS, _LONGEST_HINT, _NAMES, _LONGEST_NAME = 4, 100, 8, 60
# Of the words that say something: the share that must have been said, and how many may be the model's own.
_SUPPORTED, _MOST_NEW = 0.6, 3
# Words added or dropped. So small a change gains nothing, and is how a "not" goes missing.
_A_TOUCH = 2
# The comparer's odds that either text makes the other untrue, added up.
_AT_ODDS = -2
_THIRD_PERSON = re.compile(r"(?i)(?:the |o |a )?(?:user|usu[aá]ri[oa])\b")


async def finding_of(
    models: Models, note: Note, source: Source, turns: Sequence[Turn], known: Sequence[Memory], settings: Settings
) -> Finding | None:
    turn, at = source.turn, said_at(source.turn.message, settings)
    own = findings(turn.text, source.parts, turn.before, 0, at)
    said = " ".join([*(one.shown for one in turns), *(memory.as_said.rpartition(THEN)[2] for memory in known)])
    text = one_line(note.text)
    if await _is_faithful(models, text, source, said, settings):
        is_passing = source.chance("state") > 0.6 and note.category in ("fact", "event")
        found = replace(dated_finding(text, note.category, _CONFIDENCE, at, is_passing), quote=one_line(source.text))
    elif len(own) > 1:
        found = dated_finding(source.text, own[0].category, _CONFIDENCE, at)
        if source.may_command and any(part.chance(*TELLING) < 0.5 for part in source.parts):
            # The reader kept only some of these words. With a quote, all of them take the draft's place.
            found = replace(found, quote=one_line(source.text))
    elif own:
        found = replace(own[0], confidence=max(own[0].confidence, _CONFIDENCE))
    else:
        return None
    if len(undated(found.text)) > LONGEST_MEMORY:
        return None
    private = max([note.private.removeprefix("no"), *(part.sensitive for part in source.parts)])
    hints = (one_line(hint) for hint in note.hints if 0 < len(hint.strip()) <= _LONGEST_HINT and redact(hint) == hint)
    return replace(
        found,
        is_personal=all(part.is_personal for part in source.parts),
        sensitive=private,
        core=not private and any(part.is_core for part in source.parts),
        names=_names(note, found.text, f"{said} {turn.asked}"),
        hints=tuple(dict.fromkeys(hints))[:_HINTS],
    )


async def _is_faithful(models: Models, text: str, source: Source, said: str, settings: Settings) -> bool:
    """`said` holds all the human words that it may draw on. From the assistant's it may take no name or number."""
    stop, around = settings.stop_words, f"{said} {source.turn.asked}"
    # A note is matched with later ones by its first person.
    if not 0 < len(text) <= LONGEST_MEMORY or _THIRD_PERSON.match(text) or redact(text) != text:
        return False
    # One name for another is a swap, though both were said somewhere.
    if missing(text, said) or (missing(text, source.turn.shown) and missing(source.quote, text)):
        return False
    share, added = share_in(text, around, stop), set(stems(text)) - set(stems(source.text))
    if share < _SUPPORTED or (1 - share) * len(set(terms(text, stop))) > _MOST_NEW:
        return False
    dropped, tells_more = set(stems(source.text)) - set(stems(text)), share_in(text, source.text, stop) < 1
    if len(added) <= _A_TOUCH >= len(dropped) and not missing(text, source.text) and (dropped or not tells_more):
        return False
    # "My sister is a vet" is not about the user.
    whose = [mark.text for part in source.parts for mark in part.relations if mark.start < source.end]
    if not all(is_named(relation, text) for relation in whose[:1]) or not (kept := share_in(source.quote, text, stop)):
        return False
    # An answer means little without its question.
    question = sentences(source.turn.asked)[-1:] if source.chance("answer") > 0.5 else []
    told = " ".join([*question, source.text])
    compared = await models.compare([(text, told), (told, text)], "mining")
    is_a_swap = share < 1 and kept < 1 and all(one.repeats < 0 for one in compared)
    return not is_a_swap and sum(one.replaces for one in compared) < _AT_ODDS


def _names(note: Note, text: str, said: str) -> tuple[Name, ...]:
    def borne_out(words: str, by: str) -> str:
        return one_line(words) if len(words) <= _LONGEST_NAME and stems(words) and is_named(words, by) else ""

    found = {borne_out(one.name, text): borne_out(one.relation, said) for one in note.names[:_NAMES]}
    return tuple(Name(name, relation) for name, relation in found.items() if name)
