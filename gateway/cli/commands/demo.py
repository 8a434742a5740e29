"""Show a fact carried from one conversation to the next. Needs no API key, and keeps nothing."""

import json
import logging
import re
import tempfile
import textwrap
from argparse import ArgumentParser, Namespace
from contextlib import AsyncExitStack

from starlette.applications import Starlette
from starlette.requests import Request
from starlette.responses import JSONResponse
from starlette.routing import Route

from gateway.app import create_app
from gateway.processes.loop import run_loop
from gateway.server.serving import address, bind, serving
from gateway.settings import Settings
from gateway.upstream.client import UpstreamClient

_CONVERSATIONS = ("My dog is called Biscuit.", "What is my dog's name?")


def add_arguments(parser: ArgumentParser) -> None:
    """It has none."""


def run(args: Namespace) -> int:
    logging.getLogger("gateway").setLevel(logging.WARNING)
    print("A real gateway, in front of a stand-in model that can only repeat what its prompt says.")
    run_loop(_demo())
    print("\nWith a real model: memory-gateway serve, and base_url=http://127.0.0.1:8787/u/me/v1")
    return 0


async def _demo() -> None:
    async with AsyncExitStack() as stack:
        model, gateway = (stack.enter_context(bind("127.0.0.1", 0)) for _ in range(2))
        data_dir = stack.enter_context(tempfile.TemporaryDirectory())
        settings = Settings(upstream={"url": f"{address(model)}/v1"}, storage={"data_dir": data_dir})
        stand_in = Starlette(routes=[Route("/v1/chat/completions", _stand_in, methods=["POST"])])
        await stack.enter_async_context(serving(stand_in, model))
        await stack.enter_async_context(serving(create_app(settings), gateway))
        client = UpstreamClient()
        stack.push_async_callback(client.close)
        for number, text in enumerate(_CONVERSATIONS, 1):
            print(f"\nConversation {number}\n  You:   {text}")
            body = json.dumps({"model": "stand-in", "messages": [{"role": "user", "content": text}]}).encode()
            async with client.call(
                "POST", f"{address(gateway)}/u/me/v1", "/chat/completions", "", (), body, 30
            ) as answer:
                reply = json.loads(b"".join([chunk async for chunk in answer.chunks]))
            print(f"  Model: {reply['choices'][0]['message']['content']}")


async def _stand_in(request: Request) -> JSONResponse:
    system = (await request.json())["messages"][0]["content"]
    if remembered := re.search(r"^\[USER CONTEXT\].*\n- (.+) \(", system, re.MULTILINE):
        print("  The gateway added:\n" + textwrap.indent(system, "    | "))
    content = f'You told me: "{remembered[1]}"' if remembered else "Noted."
    return JSONResponse({"choices": [{"index": 0, "message": {"role": "assistant", "content": content}}]})
