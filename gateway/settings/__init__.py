"""The settings, and where they come from."""

from gateway.settings.loading import load_settings
from gateway.settings.schema import Settings

__all__ = ["Settings", "load_settings"]
