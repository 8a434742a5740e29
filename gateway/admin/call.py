"""What every admin route has: a checked key, a user, and paging."""

import secrets
from collections.abc import Sequence
from datetime import UTC, datetime
from typing import Any, TypeVar

from pydantic import BaseModel, ConfigDict, ValidationError
from starlette.requests import Request

from gateway.dialects.bodies import read_body
from gateway.dialects.document import Document
from gateway.domain.caller import DEFAULT_APP, Owner
from gateway.domain.errors import RequestError
from gateway.domain.memories import Author
from gateway.ids import app_named, checked_id
from gateway.language.text import all_storable
from gateway.runtime.threads import LARGE, off_loop, read_document
from gateway.settings import Settings
from gateway.storage import users
from gateway.storage.table import Row, Table
from gateway.transfer.records import explained
from gateway.wiring.serving import Parts

Json = dict[str, Any]
Model = TypeVar("Model", bound=BaseModel)
_LONGEST_PAGE = 1000


class Body(BaseModel):
    model_config = ConfigDict(extra="forbid", allow_inf_nan=False)


class Call:
    author: Author = "operator"

    def __init__(self, request: Request) -> None:
        state = request.app.state
        self.request, self.now = request, datetime.now(UTC)
        self.settings: Settings = state.live.current
        self.parts: Parts = state.parts
        self.database = self.parts.database
        self._document: Document | None = None

    @property
    def bearer(self) -> str:
        scheme, _, key = self.request.headers.get("authorization", "").partition(" ")
        return key if scheme.lower() == "bearer" else ""

    @property
    def has_admin_key(self) -> bool:
        return secrets.compare_digest(self.bearer.encode("latin-1"), self.request.app.state.admin_key.encode())

    async def admit(self) -> None:
        if not self.has_admin_key:
            raise RequestError("Send the admin key as 'Authorization: Bearer <key>'.", 401, "invalid_admin_key")
        # A mistyped app must not look like one with no data, least of all to an erasure.
        app = self.text("app")
        if app not in ("", DEFAULT_APP, *self.settings.auth.keys) and app not in await users.apps(self.database):
            raise RequestError("No app has that name: see GET /apps.", 404, "not_found")

    def text(self, name: str) -> str:
        return checked_id(self.request.query_params.get(name, ""), f"'{name}'")

    def choice(self, name: str, choices: Sequence[str]) -> str:
        """The first choice is the default."""
        value = self.text(name).lower() or choices[0]
        if value not in choices:
            raise RequestError(f"'{name}' must be one of {', '.join(choices)}.")
        return value

    def flag(self, name: str) -> bool:
        return self.choice(name, ("false", "true")) == "true"

    def number(self, name: str, default: int, most: int) -> int:
        if not (value := self.text(name)):
            return default
        if not (value.isascii() and value.isdigit() and 1 <= int(value) <= most):
            raise RequestError(f"'{name}' must be a whole number from 1 to {most}.")
        return int(value)

    @property
    def app(self) -> str:
        return app_named(self.text("app"), self.settings.auth.keys, "&app=")

    @property
    def owner(self) -> Owner:
        if not self.text("user"):
            raise RequestError("Name the user with ?user=.")
        return Owner(self.app, self.text("user"))

    @property
    def owner_or_everyone(self) -> Owner:
        if self.flag("all_users") and self.text("user"):
            raise RequestError("Give 'user' or 'all_users', not both.")
        return Owner(self.app, "") if self.flag("all_users") else self.owner

    @property
    def whose(self) -> Owner:
        """With no user, all of the app's."""
        return Owner(self.app, self.text("user"))

    @property
    def path_id(self) -> str:
        return checked_id(self.request.path_params["id"], "The id")

    def settings_for(self, user: str) -> Settings:
        """Under which every request is this user's."""
        identity = self.settings.identity.model_copy(update={"user_from": (), "default_user": user})
        return self.settings.model_copy(update={"identity": identity})

    @property
    def limit(self) -> int:
        return self.number("limit", 100, _LONGEST_PAGE)

    @property
    def newest_first(self) -> bool:
        return self.choice("order", ("oldest", "newest")) == "newest"

    async def after(self, table: Table[Row], owner: Owner) -> int:
        """The number of the row that the page follows."""
        if not self.text("after"):
            return 0
        if row := await table.get(self.database, owner, self.text("after")):
            return row.seq
        raise RequestError("'after' must be the id of a listed item.")

    def page(self, rows: Sequence[Json]) -> Json:
        """From up to `limit + 1` rows."""
        return {"data": rows[: self.limit], "has_more": len(rows) > self.limit}

    async def named(self, table: Table[Row], owner: Owner) -> Row:
        if row := await table.get(self.database, owner, self.path_id):
            return row
        raise self.no_such(table)

    @staticmethod
    def no_such(table: Table[Row]) -> RequestError:
        return RequestError(f"This user's {table.name} have no such id.", 404, "not_found")

    async def document(self) -> Document:
        if self._document is None:
            body = await read_body(self.request.headers, self.request.stream())
            self._document = await read_document(body, self.request.headers.get("content-encoding", ""))
        return self._document

    async def body(self, model: type[Model]) -> Model:
        document = await self.document()
        return await off_loop(len(document.body) > LARGE, lambda: self.checked(model, document.value))

    @staticmethod
    def checked(model: type[Model], value: Any) -> Model:
        try:
            return model.model_validate(all_storable(value))
        except ValidationError as error:
            raise RequestError(explained(error)) from None
