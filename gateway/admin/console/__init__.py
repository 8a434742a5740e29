"""The operator's console. Its files hold no data, so they need no key: the page asks for one to call the admin API."""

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


def console_routes() -> list[BaseRoute]:
    files = {file.name: (file.read_bytes(), _TYPES[file.suffix]) for file in _FOLDER.iterdir() if file.suffix in _TYPES}
    index, index_type = files.pop("index.html")

    async def page(request: Request) -> Response:
        return Response(index, media_type=index_type, headers=_HEADERS)

    async def asset(request: Request) -> Response:
        name = request.path_params["name"]
        if not name:
            # The page's links are relative, so that it works behind a path prefix.
            return RedirectResponse("../console")
        if name not in files:
            return PlainTextResponse("The console has no such file.", 404)
        body, media_type = files[name]
        return Response(body, media_type=media_type, headers=_HEADERS)

    return [Route("/console", page), Route("/console/{name:path}", asset)]
