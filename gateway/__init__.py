"""Memory Gateway: an OpenAI-compatible proxy that gives any LLM app long-term memory."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from gateway.app import create_app
    from gateway.settings import Settings, load_settings

__all__ = ["Settings", "create_app", "load_settings"]


def __getattr__(name: str) -> Any:
    # Not at once: a process that needs a small part of the package must not load all its libraries.
    if name not in __all__:
        raise AttributeError(name)
    return getattr(import_module("gateway.app" if name == "create_app" else "gateway.settings"), name)
