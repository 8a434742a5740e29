import re
from pathlib import Path

from tests.support import answer

README = Path(__file__).parent.parent / "README.md"


def test_the_readmes_example_carries_a_fact_to_a_new_conversation(start_gateway, provider, monkeypatch, capsys):
    def model(wire):
        answer("Biscuit." if "Biscuit" in wire.received.json["messages"][0]["content"] else "No idea.")(wire)

    gateway = start_gateway()
    [example] = re.findall(r"```python\n(.*?)```", README.read_text("utf-8"), re.DOTALL)
    monkeypatch.setenv("OPENAI_API_KEY", "unused")
    monkeypatch.setenv("OPENAI_CUSTOM_HEADERS", "X-Script: " + provider.expect(model).headers["X-Script"])

    exec(example.replace("http://127.0.0.1:8787", gateway.url), {})

    assert capsys.readouterr().out == "Biscuit.\n"
