"""Finding where a statement meets a request when nothing marks the place: "just adopted a gecko what do they eat"."""

import re

from gateway.language.clauses import Clause, statement
from gateway.language.ownwords import SELF, OwnSentence
from gateway.mining.classifier import shipped_classifier

_MOST_WORDS, _SURE = 40, 0.6
# A part that ends or starts like this was cut in mid-phrase.
_LEADS_ON = re.compile(
    r"\b(?:the|an?|my|our|to|of|for|with|w|in|on|at|from|about|that|if|when|how|what|why|where|who|which|whether|goes"
    r"|since|like|is|are|do|does|did|can|should|i|me|you|u|tell|know|think|say|o|os|as|um|uma|de|d[oa]|pr[oa]|para"
    r"|com|em|n[oa]|que|q|se|meu|minha|eu|quando)[,;]?$"
)
_FOLLOWS_ON = re.compile(
    r"(?:to|of|for|with|w|in|on|at|from|about|that|if|when|who|than|or|de|d[oa]|pr[oa]|para|com|em|que|se|ou)\b"
)


def run_on_parts(clause: Clause) -> list[Clause]:
    """The clause, or its two parts where the classifier reads one as a request and the other as worth keeping."""
    plain, classifier = clause.plain, shipped_classifier()
    gaps = [gap.start() for gap in re.finditer(" ", plain)]
    # Someone who punctuates has marked the place, if there is one.
    careful = clause.text[:1].isupper() and plain.endswith((".", "?"))
    if len(gaps) > _MOST_WORDS or (not clause.asks and classifier.judge(plain).of["request"] < 0.05):
        return [clause]
    whole, best, parts = OwnSentence(clause.text, plain), _SURE, [clause]
    for gap in gaps[1:-1]:
        left, right = whole.part(0, gap), whole.part(gap + 1, len(plain))
        if _LEADS_ON.search(left.plain) or _FOLLOWS_ON.match(right.plain) or (careful and left.plain[-1] not in ",;"):
            continue
        for said, asked in ((left, right), (right, left)):
            # A statement that comes second must say whose it is, or it is only the request's tail.
            if said is right and not SELF.match(said.plain):
                continue
            said = said.part(0, len(said.plain.rstrip("?")))
            sure = classifier.judge(said.plain).worth_keeping * classifier.judge(asked.plain).of["request"]
            if sure > best:
                best, parts = sure, [statement(said), Clause(asked.text, asked.plain, True)]
    return parts
