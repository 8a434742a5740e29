"""The guard is called here as a plain function: nothing is connected or looked up."""

import pytest

from tests.support.network import LeftLoopbackError, LoopbackGuard


@pytest.mark.parametrize(
    ("event", "args"),
    [("socket.connect", (None, ("192.0.2.1", 443))), ("socket.getaddrinfo", ("provider.invalid", 443, 0, 0, 0))],
)
def test_the_guard_refuses_and_notes_other_hosts(event, args):
    guard = LoopbackGuard()
    with pytest.raises(LeftLoopbackError):
        guard(event, args)
    assert len(guard.refused) == 1


def test_the_guard_lets_loopback_through():
    guard = LoopbackGuard()
    for host in ("127.0.0.1", "::1", "localhost"):
        guard("socket.connect", (None, (host, 80)))
    assert guard.refused == []
