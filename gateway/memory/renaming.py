"""The ids that a merge changes, and every place where a row names another."""

import json
from collections import ChainMap, defaultdict
from collections.abc import Collection, Mapping
from typing import Any

from gateway.domain.caller import MAX_ID_LENGTH
from gateway.storage import working_memories
from gateway.storage.merging import Values

# Links and feedback name any of these in one column.
ITEMS = ("memories", "instructions", "orders", "removals")
# By column, in whichever table: where the ids in it are from.
_ONE = {
    "conversation": ("conversations",),
    **dict.fromkeys(("message", "parent", "head", "refers_to"), ("messages",)),
    "subject": ("messages", "memories"),
    "superseded_by": ("memories",),
    "item": ITEMS,
    "request": ("traces",),
}
# As JSON: a list of ids, or a map from them.
_MANY = {
    **{table: (table,) for table in ("messages", "memories", "instructions", "orders")},
    "remainders": ("memories",),
    "overrides": ("instructions",),
    **dict.fromkeys(("shown", "retracted"), (*ITEMS, "messages")),
}


def renamed(id: str, merge: int, taken: Collection[str] = ()) -> str:
    """`merge` is the merge's number in the log."""
    while (new := f"{id[: MAX_ID_LENGTH - len(str(merge)) - 1]}~{merge}") in taken:
        merge += 1
    return new


class Renames:
    def __init__(self) -> None:
        # By table, from the old id to the new.
        self.of = defaultdict[str, dict[str, str]](dict)

    def apply(self, table: str, row: Values) -> Values:
        row = {name: self._value(name, value) for name, value in row.items()}
        if table == "working_memories":
            row["id"] = working_memories.id_for(row["scope"], row["conversation"])
        elif "id" in row:
            row["id"] = self.of[table].get(row["id"], row["id"])
        if table == "links" and row["item"].startswith("deleted "):
            row["item"] = f"deleted {self._value('conversation', row['item'].removeprefix('deleted '))}"
        elif table == "edits":
            row["earlier"] = json.dumps({k: self._value(k, v) for k, v in json.loads(row["earlier"]).items()})
        elif table == "traces":
            detail = json.loads(row["detail"])
            for name, ids in (("memories", self.of["memories"]), ("quotes", self.of["messages"])):
                for entry in detail.get(name, ()):
                    entry["id"] = ids.get(entry["id"], entry["id"])
            row["detail"] = json.dumps(detail)
        return row

    def _value(self, column: str, value: Any) -> Any:
        tables = _ONE.get(column) or _MANY.get(column)
        if not (tables and isinstance(value, str) and (ids := self._among(tables))):
            return value
        if column in _ONE:
            return ids.get(value, value)
        if isinstance(many := json.loads(value), dict):
            return json.dumps({ids.get(id, id): its for id, its in many.items()})
        return json.dumps([ids.get(id, id) for id in many])

    def _among(self, tables: Collection[str]) -> Mapping[str, str]:
        return ChainMap(*(self.of[table] for table in tables))
