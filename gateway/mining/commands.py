"""What an agent's shell commands established: one that failed, and what then worked. Their output is never kept."""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from gateway.dialects.content import decoded
from gateway.dialects.fields import value_at
from gateway.domain.findings import Finding
from gateway.domain.messages import Message
from gateway.language.secrets import REDACTED
from gateway.mining.actions import calls_with_results, tool_kind
from gateway.settings.schema import Tools

_LONGEST, _MOST = 160, 3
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


def what_worked(steps: Sequence[Message], tools: Tools) -> list[Finding]:
    runs, found = list(_runs(steps, tools)), {}
    for at, failed in enumerate(runs):
        if not failed.worked and failed.command not in found and (text := _outcome(failed.command, runs[at + 1 :])):
            found[failed.command] = Finding(text, "action", 0.9)
    return list(found.values())[:_MOST]


def _outcome(command: str, later: Sequence[_Run]) -> str:
    """After a change to a file, it was the code that was at fault, and not the command."""
    edit = next((at for at, run in enumerate(later) if not run.command), len(later))
    worked = [run.command for run in later[:edit] if run.worked]
    if command in worked:
        before = worked[: worked.index(command)]
        return f"`{command}` failed here, and worked after `{before[-1]}`." if before else ""
    if not worked or _Run(command, True) in later:
        return ""
    alike = [one for one in worked if _share_a_word(command, one)] or worked[:1] * (len(worked) == 1 == edit)
    return f"`{command}` failed here, and `{alike[0]}` worked." if alike else ""


def _share_a_word(one: str, other: str) -> bool:
    return any(word in b for a, b in ((one, other), (other, one)) for word in _WORD.findall(a) if word != "run")


def _runs(steps: Sequence[Message], tools: Tools) -> Iterator[_Run]:
    for call, result in calls_with_results(steps):
        kind = tool_kind(call, tools)
        command = _IDLE.sub("", _command(call.arguments)).strip() if kind == "shell" else ""
        if "*** Begin Patch" in call.arguments or (kind == "scratch" and "path" in call.arguments.lower()):
            yield _Run("", True)
        elif 0 < len(command) <= _LONGEST and "\n" not in command and REDACTED not in command:
            code = _EXIT_CODE.search(result.content)
            # An error with no exit code is a refusal: the command never ran.
            if not tools.looking.match(command) and (code or not _is_refusal(result.content)):
                yield _Run(command, not int(code[1] or code[2]) if code else not tools.failed.search(result.content))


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
