"""What an agent's shell commands established: one that failed, and what then worked. Their output is never kept."""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from gateway.dialects.content import decoded
from gateway.dialects.fields import value_at
from gateway.domain.caller import Owner
from gateway.domain.findings import Finding
from gateway.domain.memories import Memory
from gateway.domain.messages import Message
from gateway.domain.projects import Reach
from gateway.language.secrets import REDACTED
from gateway.mining.actions import calls_with_results, tool_kind
from gateway.settings.schema import Tools
from gateway.storage import memories
from gateway.storage.database import Session

_LONGEST, _MOST, _COMPARED = 160, 3, 500
_FAILED, _NO_SUCH_PROGRAM = "`{}` failed here, and ", "127"
_EXIT_CODE = re.compile(r'(?im)^(?:process exited with code|exit code:?) (-?\d+)$|"exit_code": ?(-?\d+)')
# Where the tool takes a script that calls the shell.
_IN_A_SCRIPT = re.compile(r'\b(?:cmd|command)"?: ?("(?:[^"\\]|\\.)*")')
# Moving to a folder first, and trimming the output.
_IDLE = re.compile(r"^cd \S+ (?:&&|;) | 2>&1| \| (?:head|tail)\b.*")
_WORD = re.compile(r"[^\W\d_]{3,}")


class _Run(NamedTuple):
    # Empty for a change to a file.
    command: str
    worked: bool
    # There is no such program, so the next one stands in for it whatever its name.
    is_missing: bool = False


def what_worked(steps: Sequence[Message], tools: Tools) -> list[Finding]:
    runs, found = list(_runs(steps, tools)), {}
    for at, failed in enumerate(runs):
        if not failed.worked and failed.command not in found and (text := _outcome(failed, runs[at + 1 :])):
            found[failed.command] = Finding(text, "action", 0.9)
    return list(found.values())[:_MOST]


async def disproved(session: Session, owner: Owner, steps: Sequence[Message], tools: Tools) -> list[Memory]:
    """What was kept of a command that failed, and has now worked."""
    if not steps[-1].project:
        return []
    worked = tuple(_FAILED.format(run.command) + "`" for run in _runs(steps, tools) if run.command and run.worked)
    known = await memories.of_project(session, owner, Reach.of(steps[-1]), _COMPARED) if worked else []
    return [one for one in known if one.source == "extracted_from_chat" and one.text.startswith(worked)]


def _outcome(failed: _Run, later: Sequence[_Run]) -> str:
    """After a change to a file, it was the code that was at fault, and not the command."""
    command = failed.command
    edit = next((at for at, run in enumerate(later) if not run.command), len(later))
    worked = [run.command for run in later[:edit] if run.worked]
    if command in worked:
        before = worked[: worked.index(command)]
        return f"{_FAILED.format(command)}worked after `{before[-1]}`." if before else ""
    if not worked or any(run.worked and run.command == command for run in later):
        return ""
    alike = [one for one in worked if _share_a_word(command, one)] or worked[:1] * failed.is_missing
    return f"{_FAILED.format(command)}`{alike[0]}` worked." if alike else ""


def _share_a_word(one: str, other: str) -> bool:
    return any(word in b for a, b in ((one, other), (other, one)) for word in _WORD.findall(a) if word != "run")


def _runs(steps: Sequence[Message], tools: Tools) -> Iterator[_Run]:
    for call, result in calls_with_results(steps):
        kind = tool_kind(call, tools)
        command = _IDLE.sub("", _command(call.arguments)).strip() if kind == "shell" else ""
        is_written = "*** Begin Patch" in call.arguments or (kind == "scratch" and "path" in call.arguments.lower())
        if is_written or tools.editing.search(command):
            yield _Run("", True)
        elif 0 < len(command) <= _LONGEST and "\n" not in command and REDACTED not in command:
            code = _EXIT_CODE.search(result.content)
            # An error with no exit code is a refusal: the command never ran.
            if not tools.looking.match(command) and (code or not _is_refusal(result.content)):
                number = code and (code[1] or code[2])
                worked = number == "0" if code else not tools.failed.search(result.content)
                yield _Run(command, worked, number == _NO_SUCH_PROGRAM)


def _is_refusal(result: str) -> bool:
    return result.startswith(("Error:\nThe user", "The user rejected", "aborted by user"))


def _command(arguments: str) -> str:
    given = decoded(arguments.encode())
    command = value_at(given, "command") or value_at(given, "cmd")
    if isinstance(command, list):
        return str(command[-1]) if command[-2:-1] in (["-c"], ["-lc"]) else " ".join(map(str, command))
    if command is None and len(quoted := _IN_A_SCRIPT.findall(arguments)) == 1:
        command = decoded(quoted[0].encode())
    return command if isinstance(command, str) else ""
