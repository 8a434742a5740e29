"""A user who is named in a signed token, in place of a plain header."""

from dataclasses import replace

from gateway.domain.errors import RequestError
from gateway.identify.envelope import Envelope
from gateway.settings.clients import UserToken

# Seconds by which two machines' clocks may differ.
_LEEWAY = 60


def with_signed_user(envelope: Envelope, token: UserToken) -> Envelope:
    """With no secret set, a token is believed as the plain header would be."""
    if not (signed := envelope.header(token.header)):
        if token.secret and envelope.header(token.stands_for):
            raise RequestError(f"{token.stands_for} must come signed, as {token.header}.", 401, "bad_user_token")
        return envelope
    # Few gateways ever see a token, and this would slow every start.
    import jwt

    try:
        secret = (token.secret or "").strip()
        claims = jwt.decode(
            signed, secret, ["HS256"], {"verify_signature": bool(secret), "require": ["sub"]}, leeway=_LEEWAY
        )
    except jwt.PyJWTError as error:
        raise RequestError(f"{token.header} is not valid: {error}", 401, "bad_user_token") from None
    user = str(claims["sub"]).encode(errors="surrogatepass")
    return replace(envelope, headers={**envelope.headers, token.stands_for.lower(): user})
