"""A provider that answers chats with "Noted." and reviews by a script, in any dialect."""

import json
import threading
from http.server import ThreadingHTTPServer

from tests.support.provider import Ticket, Wire, completion


def note(quote, text=None, **more):
    return {"quote": quote, "text": text or quote, "category": "fact", **more}


def reviewed(*notes, **more):
    return json.dumps({"notes": notes, "forget": [], "rules": [], "mistakes": [], **more})


def given(body):
    """What a review's request showed the model; None for any other request."""
    content = body.get("messages", body.get("input"))[-1]["content"]
    return json.loads(content) if isinstance(content, str) and content.startswith('{"known"') else None


def numbers(shown, words):
    return [int(number) for number, text in shown["known"].items() if words in text]


def replying(text):
    def script(wire):
        if wire.path.endswith("/messages"):
            body = {"type": "message", "role": "assistant", "content": [{"type": "text", "text": text}]}
            body["usage"] = {"input_tokens": 700, "output_tokens": 50}
        elif wire.path.endswith("/responses"):
            said = {"type": "message", "role": "assistant", "content": [{"type": "output_text", "text": text}]}
            body = {"id": "resp_1", "status": "completed", "output": [said]}
            body["usage"] = {"input_tokens": 700, "output_tokens": 50, "total_tokens": 750}
        else:
            body = json.loads(completion({"role": "assistant", "content": text}))
            body["usage"] = {"prompt_tokens": 700, "completion_tokens": 50, "total_tokens": 750}
        wire.respond(200, json.dumps(body).encode())

    return script


class Raw:
    """An answer that is a script of the wire, and not a text."""

    def __init__(self, script):
        self.script = script


class Model:
    """Reviews get the `answers` in turn, and then the last one again: a text, a function of what is shown, or `Raw`."""

    def __init__(self):
        self._server = ThreadingHTTPServer(("127.0.0.1", 0), Wire)
        self._server.tickets, self.url = self, f"http://127.0.0.1:{self._server.server_port}/v1"
        threading.Thread(target=self._server.serve_forever, args=[0.02], daemon=True).start()
        self.play(reviewed())

    def play(self, *answers):
        self.answers, self.calls = list(answers), []

    def expect(self, script="Noted."):
        self._reply = script
        return Ticket(script)

    def get(self, ticket):
        return Ticket(self._serve)

    def close(self):
        self._server.shutdown()
        self._server.server_close()

    def _serve(self, wire):
        if wire.path.endswith("/models"):
            return wire.respond(200, b'{"data": [{"id": "scripted"}]}')
        if not (shown := given(wire.received.json)):
            self.last_chat = wire.received
            return replying(getattr(self, "_reply", "Noted."))(wire)
        self.calls.append(wire.received)
        answer = self.answers.pop(0) if len(self.answers) > 1 else self.answers[0]
        if isinstance(answer, Raw):
            return answer.script(wire)
        return replying(answer(shown) if callable(answer) else answer)(wire)
