"""The projects that a user works in, and what a request may therefore see."""

import re
from dataclasses import dataclass
from datetime import datetime
from typing import NamedTuple, Protocol


class Located(Protocol):
    @property
    def scope(self) -> str: ...

    @property
    def project(self) -> str: ...


class Reach(NamedTuple):
    """A request sees what has its scope or none, and of that what has its project or none."""

    scope: str = ""
    project: str = ""

    @classmethod
    def of(cls, row: Located) -> "Reach":
        return cls(row.scope, row.project)

    def sees(self, row: Located) -> bool:
        return row.scope in ("", self.scope) and row.project in ("", self.project)

    def may_change(self, row: Located) -> bool:
        return row.scope == self.scope and self.sees(row)


class Workplace(NamedTuple):
    """What a request says of its project: a name, or what its client knows of the folder."""

    name: str = ""
    root: str = ""
    folder: str = ""
    in_repository: bool = False
    remote: str = ""
    # The root's path with a dash for each sign, where the root itself cannot be worked out from it.
    dashed_root: str = ""

    @property
    def label(self) -> str:
        return self.name or self.root or self.folder


@dataclass(frozen=True, slots=True, kw_only=True)
class Project:
    seq: int = 0
    # The name that a request gave it, or else the folder in which it was first seen.
    id: str
    scope: str = ""
    # The repositories' roots and remotes by which it is known again.
    marks: tuple[str, ...] = ()
    created_at: datetime

    @property
    def name(self) -> str:
        return last_segment(self.id)


def last_segment(path: str) -> str:
    return re.split(r"[/\\]", path.rstrip("/\\"))[-1] or path
