"""The flags that stand for settings."""

from argparse import ArgumentParser, Namespace
from typing import Any, NamedTuple

from gateway.settings import Settings, load_settings


class _Flag(NamedTuple):
    section: str
    key: str
    metavar: str
    help: str


_FLAGS = {
    "upstream": _Flag(
        "upstream", "url", "URL", "the provider's base URL, such as http://127.0.0.1:11434/v1 (default: OpenAI)"
    ),
    "host": _Flag("server", "host", "HOST", "the address to listen on (default: 127.0.0.1)"),
    "port": _Flag("server", "port", "PORT", "the port to listen on (default: 8787)"),
    "data_dir": _Flag("storage", "data_dir", "DIR", "where the database, the index and the admin key are kept"),
    "user": _Flag("identity", "default_user", "NAME", "the user of requests that name none"),
    "mine_with": _Flag(
        "mining",
        "model",
        "upstream|MODEL",
        "have the turn's model, or this one, review what is mined",
    ),
}


def add_settings_flags(parser: ArgumentParser, *names: str) -> None:
    """With no names, all of them."""
    for name in names or _FLAGS:
        parser.add_argument(f"--{name.replace('_', '-')}", metavar=_FLAGS[name].metavar, help=_FLAGS[name].help)
    add_config_flag(parser)


def add_config_flag(parser: ArgumentParser) -> None:
    parser.add_argument("--config", metavar="PATH", help="a YAML file, or a folder that `init` wrote")


def as_flags(args: Namespace) -> list[str]:
    """To hand them on to another process."""
    given = ((name, getattr(args, name)) for name in (*_FLAGS, "config"))
    return [f"--{name.replace('_', '-')}={value}" for name, value in given if value is not None]


def settings_from(args: Namespace) -> Settings:
    overrides: dict[str, dict[str, Any]] = {}
    for name, flag in _FLAGS.items():
        if (value := getattr(args, name, None)) is not None:
            is_cheaper = name == "mine_with" and value.partition("/")[0] != "upstream"
            overrides.setdefault(flag.section, {})[flag.key] = f"upstream/{value}" if is_cheaper else value
    return load_settings(args.config, overrides)
