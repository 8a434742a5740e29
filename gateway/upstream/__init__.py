"""All calls to model providers."""
