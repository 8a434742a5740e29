"""Facts that a request calls for without sharing a word with them: "near me" needs "I live in Tartu"."""

from typing import get_args

from gateway.domain.caller import Caller
from gateway.domain.memories import Category, Memory
from gateway.domain.recall import Candidate, Question
from gateway.language.text import aligned, phrases
from gateway.recall.ranking import Found
from gateway.storage import memories, memory_keys
from gateway.storage.database import Session
from gateway.storage.memories import MEMORIES

_CALLS_FOR = {
    ("home",): phrases(
        r"near(?:by| me| here)|around (?:me|here)|in my (?:area|city|town|country)|where (?:do |am )?i (?:live|based)",
        r"perto de mim|aqui perto|minha (?:cidade|regiao)|onde (?:e que )?(?:eu )?(?:moro|vivo)",
    ),
    ("job", "employer"): phrases(
        r"my (?:job|profession|occupation|employer|line of work)|i do for (?:a living|work)|(?:do|am) i work(?:ing)?",
        r"minha (?:profissao|ocupacao)|meu (?:emprego|cargo|empregador)|(?:onde|que|com o que) (?:eu )?trabalho",
    ),
    ("name",): phrases(r"who am i|my name|quem sou eu|meu nome|como (?:eu )?me chamo"),
    ("age",): phrases(r"how old am i|my age|minha idade|quantos anos (?:eu )?tenho"),
    ("car",): phrases(r"my car|meu carro"),
}
_ALL_ABOUT_ME = phrases(
    r"(?:know|remember|learn(?:ed|t)|tell me|told you) (?:\w+ )?about (?:me|myself)|who am i|describe me",
    r"(?:sabes?|lembras?|fale|diga) (?:\w+ )?(?:sobre|de) mim|quem sou eu",
)
_OF_EACH_CATEGORY = 5
# As close as a fair match by meaning, on the scale from the model's floor to 1.
_CLOSENESS = 0.45


async def with_implied_facts(session: Session, caller: Caller, question: Question, found: Found, floor: float) -> Found:
    # A question about a named speaker has "my" in the place of that name.
    plain = "" if question.speaker else aligned(question.text)
    slots = [slot for slots, cue in _CALLS_FOR.items() if cue.search(plain) for slot in slots]
    wanted: list[Memory] = []
    if slots:
        wanted += await MEMORIES.by_seq(session, caller.owner, await memory_keys.in_slots(session, caller, slots))
    if _ALL_ABOUT_ME.search(plain):
        limits = dict.fromkeys(get_args(Category), _OF_EACH_CATEGORY)
        wanted += await memories.leading(session, caller.owner, caller.scope, limits)
    known = {one.item.id: one for one in found.memories}
    for memory in wanted:
        one = known.get(memory.id, Candidate(memory))
        known[memory.id] = one._replace(similarity=max(one.similarity, floor + _CLOSENESS * (1 - floor)))
    return Found(list(known.values()), found.messages)
