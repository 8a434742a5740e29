"""The mining model, played by a server on loopback."""

import json
import threading
from http.server import ThreadingHTTPServer

import pytest

from tests.mining.reading import after, texts
from tests.support import Gateway, answer, eventually, failure
from tests.support.provider import Ticket, Wire

DIGEST = {"title": "Bees", "summary": "They spoke of bees.", "fields": []}


def note(quote, text=None, category="fact", replaces=0):
    return {"quote": quote, "text": text or quote, "category": category, "replaces": replaces}


def notes(*found):
    return json.dumps({"notes": found})


class Model:
    """Extractions get the `answers` in turn, and then the last one again."""

    def __init__(self):
        self.play(notes())

    def play(self, *answers, digest=DIGEST):
        self.answers, self.digest, self.calls, self.digests = list(answers), digest, [], []

    def get(self, ticket):
        return Ticket(self._serve)

    def _serve(self, wire):
        body = wire.received.json
        if "user message" in json.loads(body["messages"][-1]["content"]):
            self.calls.append(body)
            script = self.answers.pop(0) if len(self.answers) > 1 else self.answers[0]
        else:
            self.digests.append(body)
            script = json.dumps(self.digest)
        (script if callable(script) else answer(script))(wire)


@pytest.fixture(scope="module")
def model():
    with ThreadingHTTPServer(("127.0.0.1", 0), Wire) as server:
        server.tickets = model = Model()
        model.url = f"http://127.0.0.1:{server.server_port}/v1"
        threading.Thread(target=server.serve_forever, args=[0.02], daemon=True).start()
        yield model
        server.shutdown()


@pytest.fixture(scope="module")
def gateway(_guard, provider, model, tmp_path_factory):
    mining = {"model": "openai/scripted", "api_base": model.url}
    gateway = Gateway(provider, tmp_path_factory.mktemp("model"), mining=mining).start()
    yield gateway
    gateway.stop()


BEES = notes(note("i keep bees", "I keep bees at home."))


@pytest.mark.parametrize(
    "form", ["{}", "```json\n{}\n```", "Here you are:\n{}\nAnything else?", "<think>{{no}}</think>{}"]
)
def test_the_models_note_is_kept_however_it_is_wrapped(user, model, form):
    model.play(form.format(BEES))
    assert after(user, "at home i keep bees") == ["I keep bees at home."]
    assert [call["response_format"]["type"] for call in model.calls] == ["json_schema"]


@pytest.mark.parametrize(
    "fault", [BEES[:-9], "Sure!", '{"notes": "none"}', failure(429), lambda wire: wire.cut()], ids=range(5)
)
def test_a_fault_is_retried(user, model, fault):
    model.play(fault, BEES)
    assert after(user, "at home i keep bees") == ["I keep bees at home."]


@pytest.mark.parametrize("fault", [failure(503), notes(note("I live in Paris"))], ids=["outage", "invention"])
def test_a_lasting_fault_falls_back_to_the_local_miner(user, model, fault):
    model.play(fault)
    assert after(user, "I keep bees.") == ["I keep bees."]
    assert ["response_format" in call for call in model.calls] == [True, True, False]
    assert user.gateway.admin("GET", "/status").json["failed_jobs"] == 0


@pytest.mark.parametrize(
    ("said", "written", "kept"),
    [
        ("I live in Porto.", note("I live in Porto", "I live in Paris."), ["I live in Porto."]),
        ("I have 2 young kids.", note("I have 2 young kids", "I have 3 young kids."), ["I have 2 young kids."]),
        ("I don't eat pork.", note("eat pork", "I eat pork."), ["I don't eat pork."]),
        ("My sister lives in Oslo.", note("lives in Oslo", "I live in Oslo."), ["My sister lives in Oslo."]),
        ("I live in Porto.", note("I live in Porto", "The user lives in Porto."), ["I live in Porto."]),
        ("Should I learn Welsh?", note("I learn Welsh"), []),
        ("Nice weather.", note("I am allergic to nuts"), []),
    ],
)
def test_a_note_cannot_say_more_than_its_quote(user, model, said, written, kept):
    model.play(notes(written, note("I keep bees.")))
    assert sorted(after(user, f"I keep bees. {said}")) == sorted(["I keep bees.", *kept])


@pytest.mark.parametrize(
    ("said", "stays"), [("I commute by train now.", False), ("I sometimes commute with a friend.", True)]
)
def test_the_model_replaces_a_note_only_where_the_user_speaks_of_a_change(user, model, said, stays):
    model.play(notes(note("I cycle on my commute.")), notes(note(said, replaces=1)))
    after(user, "I cycle on my commute.")
    user.say(said, chat="b")
    assert ("I cycle on my commute." in texts(user)) == stays


@pytest.mark.parametrize(
    "said",
    [
        "I walked along the river and thought about the garden. " * 9000,
        "I walked along the river and thought about the garden. " * 70,
        "My readings were " + "7 3 9 1 " * 200,
        "我住在北京，我喜欢喝茶。" * 60,
        "I love these " + "🐝🦊🪴" * 300,
    ],
    ids=["huge", "long", "digits", "chinese", "emoji"],
)
def test_no_call_reaches_1500_tokens(user, model, said):
    model.play(notes())
    for _ in range(4):
        user.say(said, reply=said[:4000], alone=True)
    user.gateway.settle()
    # The gateway has imported it by now, with the settings that keep it off the network.
    import litellm

    sizes = [
        litellm.token_counter(messages=call["messages"]) + len(json.dumps(call["response_format"])) // 3
        for call in model.calls + model.digests
    ]
    assert max(sizes) < 1500
    assert len(model.calls) <= 24


def test_pastes_code_and_secrets_do_not_reach_the_model(user, model):
    model.play(notes())
    after(user, "I keep bees. My password is Zx9-fake-heron.\n```\nprint('walrus')\n```")
    assert [word in json.dumps(model.calls) for word in ("bees", "Zx9", "walrus")] == [True, False, False]


def test_a_slow_model_holds_up_no_request_and_cannot_undo_a_forgetting(user, model):
    release = threading.Event()

    def slowly(wire):
        release.wait(30)
        answer(notes(note("I live in Porto.")))(wire)

    model.play(slowly)
    user.say("I live in Porto.")
    eventually(lambda: model.calls)
    user.say("Forget my address.", chat="b")
    assert user.say("Hello.", chat="c").memory_status == "injected"
    release.set()
    assert texts(user) == []


def test_the_model_writes_the_notes_and_invents_no_field(user, model):
    fields = [{"name": "Goal", "value": "ten hives"}, {"name": "Owner", "value": "Napoleon"}]
    model.play(notes(), digest=DIGEST | {"fields": fields})
    after(user, "How do I get to ten hives?")
    found = user.export("conversation")[0]
    assert (found["title"], found["summary"]) == ("Bees", "They spoke of bees.")
    shown = user.say("Go on.", chat="chat-0", alone=True).section("WORKING MEMORY")
    assert ("ten hives" in shown, "Napoleon" in shown) == (True, False)
    user.gateway.settle()
