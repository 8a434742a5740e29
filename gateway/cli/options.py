"""The flags that stand for settings."""

from argparse import ArgumentParser, Namespace
from typing import Any

from gateway.settings import Settings, load_settings

_FLAGS = {
    "upstream": (
        "upstream",
        "url",
        "URL",
        "the provider's base URL, such as http://127.0.0.1:11434/v1 (default: OpenAI)",
    ),
    "host": ("server", "host", "HOST", "the address to listen on (default: 127.0.0.1)"),
    "port": ("server", "port", "PORT", "the port to listen on (default: 8787)"),
    "data_dir": ("storage", "data_dir", "DIR", "where the database, the index and the admin key are kept"),
    "user": ("identity", "default_user", "NAME", "the user of requests that name none"),
}


def add_settings_flags(parser: ArgumentParser, *names: str) -> None:
    """With no names, all of them."""
    for name in names or _FLAGS:
        parser.add_argument(f"--{name.replace('_', '-')}", metavar=_FLAGS[name][2], help=_FLAGS[name][3])
    parser.add_argument("--config", metavar="PATH", help="a YAML file, or a folder that `init` wrote")


def settings_from(args: Namespace) -> Settings:
    overrides: dict[str, dict[str, Any]] = {}
    for name, (section, key, _, _) in _FLAGS.items():
        if (value := getattr(args, name, None)) is not None:
            overrides.setdefault(section, {})[key] = value
    return load_settings(args.config, overrides)
