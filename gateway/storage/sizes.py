"""How much text a user or an app has stored."""

from gateway.domain.caller import Owner
from gateway.storage.database import Database
from gateway.storage.sqlite import Sqlite
from gateway.storage.table import OWNED

_TEXTS = {
    "messages": ("content", "tool_calls"),
    "memories": ("text",),
    "instructions": ("text",),
    "conversations": ("metadata",),
}
# Rows. No statement is long, so other queries get their turn.
_PAGE = 500


async def stored_bytes(database: Database, whose: Owner) -> int:
    """With no user, all of the app's."""
    length = "LENGTH(CAST({} AS BLOB))" if isinstance(database, Sqlite) else "OCTET_LENGTH({})"
    rest = f"{OWNED} AND seq > ?" if whose.user else "app = ? AND (user_id, seq) > (?, ?)"
    total = 0
    for table, columns in _TEXTS.items():
        size, after = " + ".join(map(length.format, columns)), (whose.user, 0)
        sql = f"SELECT user_id, seq, {size} FROM {table} WHERE {rest} ORDER BY user_id, seq LIMIT {_PAGE}"
        while rows := await database.run(sql, whose.app, *after):
            total, after = total + sum(row[2] for row in rows), (rows[-1][0], rows[-1][1])
    return total
