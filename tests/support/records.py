"""Records for `User.load`."""

from datetime import UTC, datetime, timedelta


def memory(text, **fields):
    return {"type": "memory", "text": text, **fields}


def instruction(text, **fields):
    return {"type": "instruction", "text": text, **fields}


def message(content, role="user", conversation="imported", **fields):
    return {"type": "message", "conversation": conversation, "role": role, "content": content, **fields}


def days_ago(days):
    return (datetime.now(UTC) - timedelta(days=days)).isoformat()
