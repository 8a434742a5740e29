"""Where a request says that it works, and which of the user's projects that is."""

import re
from collections.abc import Sequence
from dataclasses import replace

from gateway.domain.caller import MAX_ID_LENGTH, Caller
from gateway.domain.projects import Project, Workplace, last_segment
from gateway.identify.signs import Signs
from gateway.language.text import storable
from gateway.memory.projects import called
from gateway.settings.clients import Client
from gateway.storage import projects
from gateway.storage.database import Session

_PATH = re.compile(r"/|[A-Za-z]:[/\\]")
# What differs between the ways to write one remote: its scheme, its user and its ending.
_OF_THE_URL = re.compile(r"^(?:\w+://)?(?:[^/@]*@)?|(?:\.git)?/?$")


def workplace(named: str, signs: Signs, clients: Sequence[Client]) -> Workplace:
    """A name that is a path, as `run` gives, is a repository's root."""
    if named:
        return Workplace(root=_path(named)) if _PATH.match(named) else Workplace(name=named)
    for sources in (client.project for client in clients):
        root, folder = _path(signs.find(sources.root)), _path(signs.find(sources.folder))
        if root or folder:
            dashed, is_inside = _path(signs.find(sources.dashed_root)), bool(signs.find(sources.in_repository))
            if dashed and is_inside:
                root = next((above for above in _up_from(folder) if _dashed(above) == dashed), "")
            # Dashes in a row may stand for any letters that are not ASCII.
            dashed = "" if root or not is_inside or "--" in dashed[2:] else dashed
            remote = _OF_THE_URL.sub("", _path(signs.find(sources.remote))).replace(":", "/")
            return Workplace("", root, folder, is_inside, remote, dashed)
    return Workplace()


async def in_project(session: Session, caller: Caller) -> Caller:
    if not caller.project:
        return caller
    project, marks = _project_of(caller.workplace, await projects.known(session, caller.owner))
    return replace(caller, project=project, project_marks=marks)


def _project_of(place: Workplace, known: Sequence[Project]) -> tuple[str, tuple[str, ...]]:
    """Its id, and the marks by which to know it again. A repository's mark ends in a slash."""
    if place.name:
        return called(place.name, known), ()
    path = place.root or place.folder
    marks = tuple(filter(None, (path + "/" * bool(place.root or place.in_repository), place.remote, place.dashed_root)))
    by_mark = {mark: one.id for one in known for mark in one.marks}
    tried = [*marks, f"{path}/", path]
    if place.root:
        tried.append(_dashed(path))
    elif place.dashed_root:
        tried += [mark for mark in by_mark if mark.endswith("/") and _dashed(mark[:-1]) == place.dashed_root]
    elif place.in_repository:
        tried += [f"{above}/" for above in _up_from(path)]
    # A project that has only been named so far is the first folder of that name.
    unplaced = [one.id for one in known if not one.marks and one.id == last_segment(path)]
    return next(iter([by_mark[mark] for mark in tried if mark in by_mark] or unplaced), path), marks


def _path(text: str) -> str:
    return storable(text).replace("\\", "/").rstrip("/")[1 - MAX_ID_LENGTH :]


def _up_from(folder: str) -> list[str]:
    steps = folder.split("/")
    return list(filter(None, ("/".join(steps[:end]) for end in range(len(steps), 0, -1))))


def _dashed(path: str) -> str:
    return re.sub("[^A-Za-z0-9]", "-", path)
