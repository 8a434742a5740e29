"""Run a program through the gateway, which is started if need be."""

import os
import shutil
import signal
import stat
import subprocess
import sys
from argparse import REMAINDER, ArgumentParser, Namespace
from collections.abc import Mapping, Sequence
from itertools import pairwise
from pathlib import Path

from gateway.cli.base_urls import base_urls
from gateway.cli.finding import address_of, answers
from gateway.cli.on_demand import gateway_for_a_while
from gateway.cli.settings_flags import add_settings_flags, as_flags, settings_from
from gateway.domain.errors import GatewayError
from gateway.settings import Settings
from gateway.settings.clients import Launch, Variant

# What the official SDKs read.
_ANY_PROGRAM = Launch(env={"OPENAI_BASE_URL": "{user_url}/v1", "ANTHROPIC_BASE_URL": "{user_url}"})


def add_arguments(parser: ArgumentParser) -> None:
    add_settings_flags(parser)
    parser.add_argument("program", metavar="-- COMMAND", nargs=REMAINDER, help="such as claude, codex or python app.py")


def run(args: Namespace) -> int:
    if not (command := args.program[args.program[:1] == ["--"] :]):
        raise GatewayError("name the program to run: memory-gateway run -- claude")
    if not (program := shutil.which(command[0])):
        raise GatewayError(f"cannot run {command[0]}: no such program")
    settings = settings_from(args)
    if not settings.server.port:
        raise GatewayError("run needs a fixed --port")
    launch = next(
        (one.run for one in settings.clients.values() if Path(program).stem in one.run.programs), _ANY_PROGRAM
    )
    if own := {} if settings.upstream.url else _own_provider(launch, address_of(settings)):
        args.upstream, makers = next(iter(own.values())), tuple(name.partition("_")[0] for name in own)
        # The other maker's key must not go there.
        launch = launch.model_copy(update={"env": {k: v for k, v in launch.env.items() if k.startswith(makers)}})
        settings = settings_from(args)
    if launch.needs_upstream and not (settings.upstream.url or answers(settings)):
        raise GatewayError(f"name the provider that {command[0]} uses with --upstream, or its key would go to OpenAI")
    with gateway_for_a_while(settings, as_flags(args)) as is_new:
        if not is_new and (own or args.config or args.upstream or args.mine_with):
            print("memory-gateway: using the running gateway, with its own provider and settings.", file=sys.stderr)
        arguments, env = _repointed(launch, command, settings)
        return _wait_for([program, *arguments, *command[1:]], env)


def _own_provider(launch: Launch, address: str) -> dict[str, str]:
    """A base URL that the program would have used stays its provider, or its key would go to another."""
    endings = {name: "" if ours.endswith("/v1") else "/v1" for name, ours in launch.env.items() if "_url}" in ours}
    urls = {
        name: os.environ[name].rstrip("/").removesuffix(ending) + ending
        for name, ending in endings.items()
        if os.environ.get(name) and address not in os.environ[name]
    }
    if len(set(urls.values())) > 1:
        raise GatewayError(f"{' and '.join(urls)} name different providers: choose one with --upstream")
    return urls


def _repointed(launch: Launch, command: Sequence[str], settings: Settings) -> tuple[list[str], dict[str, str]]:
    words = [piece for word in command for piece in word.split("=", 1)]
    folder = next((given for flag, given in pairwise(words) if flag in launch.folder_flags), ".")
    user_url, project_url = base_urls(settings, folder)

    def filled(text: str) -> str:
        return text.replace("{user_url}", user_url).replace("{project_url}", project_url)

    chosen: list[Launch | Variant] = [launch, *filter(_applies, launch.variants)]
    env = {name: filled(value) for one in chosen for name, value in one.env.items()}
    if headers := os.environ.get("OPENAI_CUSTOM_HEADERS"):
        env["OPENAI_CUSTOM_HEADERS"] = f"{headers}\n{env.get('OPENAI_CUSTOM_HEADERS', '')}".strip()
    return [filled(argument) for one in chosen for argument in one.args], os.environ | env


def _applies(variant: Variant) -> bool:
    given = os.fstat(0).st_mode
    return (
        (not variant.if_piped or stat.S_ISFIFO(given) or stat.S_ISREG(given))
        and all(os.environ.get(name) for name in variant.if_set)
        and not any(Path(os.path.expandvars(file)).expanduser().exists() for file in variant.unless_file)
    )


def _wait_for(command: Sequence[str], env: Mapping[str, str]) -> int:
    with subprocess.Popen(command, env=env) as process:
        # The terminal sends Ctrl-C to the program itself, and it may not mean "stop".
        signal.signal(signal.SIGINT, signal.SIG_IGN)
        signal.signal(signal.SIGTERM, lambda *_: process.terminate())
    return process.returncode if process.returncode >= 0 else 128 - process.returncode
