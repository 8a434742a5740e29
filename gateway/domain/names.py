"""Who or what a text names."""

from typing import NamedTuple


class Name(NamedTuple):
    name: str
    # What they are to the user, in the user's words, if the same message says so: "sister", "head roaster".
    relation: str = ""
