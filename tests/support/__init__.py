"""The harness: a scripted provider, real gateways in front of it, and users who talk through them."""

from tests.support.chat import Exchange, User, assistant, human, system, tool_call, tool_result
from tests.support.gateways import Gateway, GatewayProcess, run_cli
from tests.support.provider import Provider, answer, cut_stream, event, failure, hang, raw
from tests.support.records import days_ago, instruction, memory, message
from tests.support.waiting import PATIENCE, eventually

__all__ = [
    "PATIENCE",
    "Exchange",
    "Gateway",
    "GatewayProcess",
    "Provider",
    "User",
    "answer",
    "assistant",
    "cut_stream",
    "days_ago",
    "event",
    "eventually",
    "failure",
    "hang",
    "human",
    "instruction",
    "memory",
    "message",
    "raw",
    "run_cli",
    "system",
    "tool_call",
    "tool_result",
]
