"""The ASGI application: its routes and its lifespan."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import AsyncExitStack, asynccontextmanager
from functools import partial

from starlette.applications import Starlette
from starlette.middleware import Middleware
from starlette.middleware.cors import CORSMiddleware
from starlette.routing import Route

from gateway.admin.console import page_routes
from gateway.admin.routes import admin_routes
from gateway.mcp.endpoint import McpRoute
from gateway.proxy.endpoint import Proxy
from gateway.proxy.headers import OURS
from gateway.server.admin_key import admin_key, check_separate
from gateway.server.hosts import HostCheck
from gateway.server.started import StartedCheck
from gateway.settings import Settings, load_settings
from gateway.settings.live import LiveSettings
from gateway.wiring.opening import open_parts
from gateway.wiring.others import Others


def create_app(settings: Settings | None = None) -> Starlette:
    """The gateway as an ASGI application. Its lifespan opens the stores and runs the background worker."""
    return app_for(LiveSettings(settings or load_settings()))


def app_for(live: LiveSettings, others: Others | None = None) -> Starlette:
    settings = live.current
    middleware = [Middleware(StartedCheck), Middleware(HostCheck, settings)]
    if origins := settings.server.allowed_origins:
        middleware.append(Middleware(CORSMiddleware, origins, ["*"], ["*"], expose_headers=OURS))
    # Routes are tried in order, and chat requests should not wait for the others to be ruled out.
    proxy = Proxy()
    chat = [Route(f"/{first}/{{path:path}}", proxy) for first in ("v1", "u", "openai")]
    routes = [McpRoute(), *chat, *admin_routes(), *page_routes(), Route("/{path:path}", proxy)]
    app: Starlette = Starlette(routes=routes, middleware=middleware, lifespan=lambda _: _lifespan(app, others))
    app.state.live, app.state.is_started = live, False
    return app


@asynccontextmanager
async def _lifespan(app: Starlette, others: Others | None) -> AsyncIterator[None]:
    state, settings = app.state, app.state.live.current
    async with AsyncExitStack() as stack:
        state.parts = await stack.enter_async_context(open_parts(state.live, others))
        state.admin_key = admin_key(settings.storage.directory)
        state.live.check = partial(check_separate, state.admin_key)
        state.live.check(settings)
        await stack.enter_async_context(state.parts.worker.running())
        stack.callback(asyncio.create_task(state.live.follow()).cancel)
        state.is_started = True
        stack.callback(setattr, state, "is_started", False)
        yield
