"""Errors whose message is written for the person who has to fix them."""


class GatewayError(Exception):
    """Something that the operator must put right, such as a bad setting."""


class RequestError(GatewayError):
    """A request that the gateway itself answers with an error."""

    def __init__(self, message: str, status: int = 400, code: str = "invalid_request") -> None:
        super().__init__(message)
        self.status = status
        self.code = code
        self.retry_after = ""


class StoreError(GatewayError):
    """An outage, such as a locked database or a full disk: the same call can work later."""


class NotReadyError(GatewayError):
    """A model is still being fetched: the same call will work later."""
