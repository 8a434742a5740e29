"""Which wire format a path speaks."""

from gateway.dialects.chat import Chat
from gateway.dialects.dialect import Dialect
from gateway.dialects.messages import Messages
from gateway.dialects.responses import Responses

DIALECTS: dict[str, Dialect] = {"/chat/completions": Chat(), "/responses": Responses(), "/messages": Messages()}
# These take a whole request and only measure it, so they see what would be added, and store nothing.
COUNTERS: dict[str, Dialect] = {"/responses/input_tokens": Responses(), "/messages/count_tokens": Messages()}


def for_errors(path: str) -> Dialect:
    return Messages() if "/v1/messages" in path else Chat()
