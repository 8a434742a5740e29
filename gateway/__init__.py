"""Memory Gateway: an OpenAI-compatible proxy that gives any LLM app long-term memory."""

from gateway.app import create_app
from gateway.settings import Settings, load_settings

__all__ = ["Settings", "create_app", "load_settings"]
