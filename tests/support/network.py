"""Keeping the tests on this machine."""

from ipaddress import ip_address


class LeftLoopbackError(RuntimeError):
    pass


class LoopbackGuard:
    """An audit hook. It also notes what it refuses, since the gateway catches most errors."""

    def __init__(self):
        self.refused = []

    def __call__(self, event, args):
        if event == "socket.getaddrinfo":
            host = args[0]
        elif event in ("socket.connect", "socket.sendto") and isinstance(args[1], tuple):
            host = args[1][0]
        else:
            return
        if host is not None and not is_loopback(host):
            self.refused.append(host)
            raise LeftLoopbackError(f"a test tried to reach {host!r}")


def is_loopback(host):
    host = host.decode() if isinstance(host, bytes) else host
    try:
        return host == "localhost" or ip_address(host).is_loopback
    except ValueError:
        return False
