"""The way in for clients: /v1."""
