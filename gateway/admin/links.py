"""/links: the way to a user's own page."""

from datetime import timedelta

from pydantic import Field

from gateway.admin.call import Body, Call, Json
from gateway.admin.openapi import PREFIX, Operation
from gateway.domain.caller import Owner
from gateway.domain.errors import RequestError
from gateway.server.app_keys import calling_app
from gateway.storage import passes
from gateway.transfer.exporting import timestamp


class NewLink(Body):
    seconds: int = Field(default=900, ge=1, le=7 * 24 * 3600)


class AppCall(Call):
    """An app's key will do too, for its own users."""

    _own_app = ""

    async def admit(self) -> None:
        if self.has_admin_key or not self.settings.auth.keys:
            await super().admit()
            return
        self._own_app = calling_app(self.request.headers.raw, self.settings.auth.keys)
        if self.text("app") not in ("", self._own_app):
            raise RequestError("An app's key gives links only for that app's users.", 403, "forbidden")

    @property
    def app(self) -> str:
        return self._own_app or super().app


async def add_link(call: Call) -> Json:
    headers, url, (app, user) = call.request.headers, call.request.url, call.owner
    has_body = headers.get("content-length", "0") != "0" or "transfer-encoding" in headers
    expires_at = call.now + timedelta(seconds=(await call.body(NewLink) if has_body else NewLink()).seconds)
    owner = Owner(app, call.settings.identity.user_by_alias.get(user, user))
    async with call.database.transaction(owner) as tx:
        token = await passes.issue(tx, owner, call.now, expires_at)
    # A browser sends the fragment to no server, so it is in no log.
    page = url.replace(path=url.path.removesuffix(f"{PREFIX}/links") + "/me", query="", fragment=token)
    return {"url": str(page), "token": token, "expires_at": timestamp(expires_at)}


OPERATIONS = [Operation("POST", "/links", add_link, "Make a link to the user's own page", body=NewLink)]
