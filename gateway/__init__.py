"""Memory Gateway: an OpenAI-compatible proxy that gives any LLM app long-term memory."""

from typing import TYPE_CHECKING, Any

from gateway.settings import Settings, load_settings

if TYPE_CHECKING:
    from gateway.app import create_app

__all__ = ["Settings", "create_app", "load_settings"]


def __getattr__(name: str) -> Any:
    # Not at once: a command that only talks to a gateway must start without the models' libraries.
    if name != "create_app":
        raise AttributeError(name)
    from gateway.app import create_app

    return create_app
