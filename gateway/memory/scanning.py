"""Keyword search without the index, for while it is being rebuilt."""

import math
from collections import Counter
from collections.abc import Mapping

from gateway.domain.caller import Owner
from gateway.domain.projects import Reach
from gateway.index.index import Kind
from gateway.language.keywords import stems
from gateway.storage.database import Session
from gateway.storage.table import IN_REACH, OWNED

_TERMS, _ROWS, _READ = 12, 300, 2000
_TEXTS = {"memory": ("memories", "text"), "message": ("messages", "content")}


async def scan(
    session: Session, owner: Owner, reach: Reach, kind: Kind, terms: Mapping[str, float], limit: int
) -> dict[int, float]:
    """Scores by row number, of the newest rows that have one of the terms."""
    table, column = _TEXTS[kind]
    # A stem's last letter may not be its word's: "happi". Terms hold only letters and digits.
    patterns = [f"%{term[:-1] if len(term) > 4 else term}%" for term in list(terms)[-_TERMS:]]
    any_of = " OR ".join([f"lower({column}) LIKE ?"] * len(patterns)) or "1 = 0"
    sql = f"SELECT seq, substr({column}, 1, {_READ}) FROM {table} WHERE {OWNED} AND {IN_REACH} AND ({any_of})"
    rows = await session.run(f"{sql} ORDER BY seq DESC LIMIT {_ROWS}", *owner, *reach, *patterns)
    shared = {seq: terms.keys() & stems(text) for seq, text in rows}
    counts = Counter(term for its in shared.values() for term in its)
    scores = {
        seq: sum(terms[t] * math.log(2 + len(rows) / counts[t]) for t in its) for seq, its in shared.items() if its
    }
    return dict(Counter(scores).most_common(limit))
