"""Serve the MCP tools over stdio, from the gateway, which is started if need be."""

import asyncio
from argparse import ArgumentParser, Namespace
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack

from gateway.cli.base_urls import base_urls
from gateway.cli.on_demand import gateway_for_a_while
from gateway.cli.settings_flags import add_settings_flags, as_flags, settings_from
from gateway.domain.errors import GatewayError
from gateway.ids import app_named, checked_id
from gateway.mcp.stdio import relay


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("--app", metavar="NAME", default="", help="the user's app, where auth.keys is set")
    parser.add_argument("--project", metavar="NAME", default="", help="default: the repository that it is started in")
    parser.add_argument("--scope", metavar="NAME", default="", help="as X-Memory-Scope")
    add_settings_flags(parser)


def run(args: Namespace) -> int:
    settings = settings_from(args)
    if not settings.server.port:
        raise GatewayError("mcp needs a fixed --port")
    headers = {
        "X-Gateway-Key": settings.auth.keys.get(app_named(args.app, settings.auth.keys, "--app"), ""),
        "X-Memory-Project": checked_id(args.project, "--project"),
        "X-Memory-Scope": checked_id(args.scope, "--scope"),
    }
    # A client waits only a moment for the list of tools, so the gateway starts meanwhile.
    with ExitStack() as stack, ThreadPoolExecutor(1) as pool:
        started = pool.submit(stack.enter_context, gateway_for_a_while(settings, as_flags(args), relays=False))
        asyncio.run(relay(f"{base_urls(settings, '.')[1]}/mcp", headers, started))
    return 0
