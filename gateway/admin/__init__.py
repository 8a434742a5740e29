"""The way in for operators: /memory/v1."""
