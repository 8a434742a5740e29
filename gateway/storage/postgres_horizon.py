"""How far a table can be read in order, when its rows commit in another order than they were numbered in."""

from gateway.storage.database import Session

_LOOKED_AT = 500
# A transaction that has drawn a number keeps a lock on the sequence to its end. The lock keeps out no other writer.
# Unlike the oldest transaction id, it is not held back by work on other tables or in other databases.
_DRAWING = """
    SELECT (SELECT COALESCE(MAX(seq), 0) FROM {0}), ARRAY(
        SELECT virtualtransaction FROM pg_locks
        WHERE relation = pg_get_serial_sequence('{0}', 'seq')::regclass AND mode = 'RowExclusiveLock'
        AND database = (SELECT oid FROM pg_database WHERE datname = current_database()))"""


class Horizon:
    def __init__(self, table: str) -> None:
        self._table, self._settled = table, 0
        # A highest number that was seen, and the transactions that could then still add a lower one.
        self._awaited: tuple[int, frozenset[str]] = (0, frozenset())

    async def advance(self, session: Session) -> int:
        sql = f"SELECT ARRAY(SELECT seq FROM {self._table} WHERE seq > ? ORDER BY seq LIMIT {_LOOKED_AT})"
        [(numbers,)] = await session.run(sql, self._settled)
        for number in numbers:
            if number == self._settled + 1:
                self._settled = number
        if numbers and (len(numbers) == _LOOKED_AT or numbers[-1] > self._settled):
            await self._pass_gaps(session)
        return self._settled

    async def _pass_gaps(self, session: Session) -> None:
        """A missing number is still to come, or was rolled back or deleted."""
        # Read first: what a call beside this one notes meanwhile can be newer than our answer.
        seen, awaited = self._awaited
        [(highest, drawing)] = await session.run(_DRAWING.format(self._table))
        if awaited.isdisjoint(drawing):
            self._settled = max(self._settled, seen if drawing else highest)
            self._awaited = highest, frozenset(drawing)
