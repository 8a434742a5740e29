"""Where a serving process finds the gateway's other processes."""

from typing import NamedTuple

from gateway.processes.channel import Address


class Others(NamedTuple):
    worker: Address
    # None with a Qdrant server.
    embedded_index: Address | None
