"""The operator's console, and a user's own page. The files hold no data, so they need no key."""

from functools import partial
from pathlib import Path

from starlette.requests import Request
from starlette.responses import PlainTextResponse, RedirectResponse, Response
from starlette.routing import BaseRoute, Route

_FOLDER = Path(__file__).with_name("static")
# Not `mimetypes`: Windows can call a script text/plain, which browsers refuse to run as a module.
_TYPES = {".html": "text/html", ".css": "text/css", ".js": "text/javascript", ".svg": "image/svg+xml"}
_POLICY = (
    "default-src 'none'",
    "script-src 'self'",
    "style-src 'self'",
    "img-src 'self'",
    "connect-src 'self'",
    "base-uri 'none'",
    "form-action 'none'",
    "frame-ancestors 'none'",
    # With no policy allowed, the browser refuses every way of turning a string into markup.
    "require-trusted-types-for 'script'",
    "trusted-types 'none'",
)
_HEADERS = {
    "Content-Security-Policy": "; ".join(_POLICY),
    "X-Content-Type-Options": "nosniff",
    "Referrer-Policy": "same-origin",
    "Cache-Control": "no-cache",
}


def page_routes() -> list[BaseRoute]:
    files = {file.name: (file.read_bytes(), _TYPES[file.suffix]) for file in _FOLDER.iterdir() if file.suffix in _TYPES}
    pages = {"console": files.pop("index.html"), "me": files.pop("me.html")}

    async def serve(page: str, request: Request) -> Response:
        name = request.path_params.get("name")
        if name == "":
            # The page's links are relative, so that it works behind a path prefix.
            return RedirectResponse(f"../{page}")
        if name and name not in files:
            return PlainTextResponse("The console has no such file.", 404)
        body, media_type = files[name] if name else pages[page]
        return Response(body, media_type=media_type, headers=_HEADERS)

    # Each has the files under its own path, so that a front server can let only /me through.
    return [Route(f"/{page}{rest}", partial(serve, page)) for page in pages for rest in ("", "/{name:path}")]
