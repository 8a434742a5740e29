"""Check the configuration and each part that it names, without changing any data."""

import os
from argparse import ArgumentParser, Namespace
from collections.abc import Awaitable, Callable
from contextlib import aclosing

from gateway.cli.settings_flags import add_settings_flags, settings_from
from gateway.dialects.content import decoded
from gateway.dialects.fields import objects_at, text_at
from gateway.domain.errors import GatewayError
from gateway.index.default_embedder import embedder_for
from gateway.mining.review.trial import trial
from gateway.models.local import Models
from gateway.processes.loop import run_loop
from gateway.runtime.faults import describe
from gateway.settings import Settings
from gateway.storage.connect import stored_format
from gateway.upstream.client import UpstreamClient
from gateway.upstream.keys import with_key
from gateway.upstream.mining_model import MiningModel, own_line
from gateway.upstream.routes import provider_for


def add_arguments(parser: ArgumentParser) -> None:
    add_settings_flags(parser)


def run(args: Namespace) -> int:
    settings = settings_from(args)
    print("ok    settings: valid")
    checks = {"data dir": _data_dir, "database": _database, "index": _index, "model": _model, "provider": _provider}
    checks |= {"mining model": _mining_model} if settings.mining.model else {}
    passed = [run_loop(_report(name, check, settings)) for name, check in checks.items()]
    return 0 if all(passed) else 1


async def _report(name: str, check: Callable[[Settings], Awaitable[str]], settings: Settings) -> bool:
    try:
        print(f"ok    {name}: {await check(settings)}")
    except Exception as error:
        print(f"FAIL  {name}: {error if isinstance(error, GatewayError) else describe(error)}")
        return False
    return True


async def _data_dir(settings: Settings) -> str:
    directory = settings.storage.directory.absolute()
    nearest = next(path for path in (directory, *directory.parents) if path.exists())
    if not nearest.is_dir() or not os.access(nearest, os.W_OK):
        raise GatewayError(f"{nearest} is not a folder that can be written")
    return str(directory)


async def _database(settings: Settings) -> str:
    version = await stored_format(settings.storage)
    engine = "PostgreSQL" if settings.storage.url else "SQLite"
    return f"{engine}, format {version}" if version else f"{engine}, to be set up at first start"


async def _index(settings: Settings) -> str:
    if not settings.index.url:
        return "embedded Qdrant"
    from gateway.index.qdrant_server import QdrantServer

    server = QdrantServer.at(settings.index.url, settings.index.api_key, "memory_gateway")
    try:
        await server.look()
    finally:
        await server.close()
    return "the Qdrant server answers"


async def _model(settings: Settings) -> str:
    embedder = embedder_for(settings.embedding, Models(settings.embedding.other_languages))
    return f"{settings.embedding.model}, {embedder.dimensions} dimensions"


async def _provider(settings: Settings) -> str:
    if not settings.upstream.url:
        return "OpenAI, with each caller's own key (not called)"
    client = UpstreamClient()
    try:
        async with client.call("GET", settings.upstream.url, "/models", "", (), b"", 10) as answer:
            if answer.status == 404 or answer.status >= 500:
                raise GatewayError(f"GET /models answers {answer.status}. Does upstream.url end in /v1?")
            return "answers" if answer.status < 400 else f"answers {answer.status} to a call with no key"
    finally:
        await client.close()


async def _mining_model(settings: Settings) -> str:
    client = UpstreamClient()
    try:
        if not (line := own_line(settings) or own_line(settings, await _first_model(client, settings))):
            return "each caller's own key and model (not called: that needs upstream.api_key, and --mine-with MODEL)"
        async with aclosing(MiningModel()) as model:
            return await trial(model, line, Models(other_languages=False), settings)
    finally:
        await client.close()


async def _first_model(client: UpstreamClient, settings: Settings) -> str:
    """In the place of the one that a caller would name."""
    if not settings.upstream.url:
        return ""
    headers = with_key((), provider_for("", False, settings.upstream), False)
    async with client.call("GET", settings.upstream.url, "/models", "", headers, b"", 10) as answer:
        listed = objects_at(decoded(b"".join([chunk async for chunk in answer.chunks])), "data")
    return text_at(listed[0], "id") if listed else ""
