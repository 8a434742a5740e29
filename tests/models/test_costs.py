"""What the models cost is bounded, whatever the text."""

import subprocess
import sys

import pytest

from gateway.models import heads
from gateway.models.english import EnglishEncoder

LOG = "\n".join(f"Worker {n} failed to reach the shard at 10.0.{n % 250}.7:80, {'7, 3, 9, ' * 70}" for n in range(60))


@pytest.fixture
def pieces(gateway, monkeypatch):
    """The tokens of each text that the encoder takes, and the characters of each that the reader does."""
    gateway.settle()
    encoded, read, encode, reader = [], [], EnglishEncoder.encode, heads.read

    def encoding(self, text):
        encoded.append(len((found := encode(self, text)).ids))
        return found

    monkeypatch.setattr(EnglishEncoder, "encode", encoding)
    monkeypatch.setattr(
        heads, "read", lambda tongue, text, *rest: read.append(len(text)) or reader(tongue, text, *rest)
    )
    return encoded, read


def test_a_request_reads_little_of_a_pasted_log(user, pieces):
    encoded, read = pieces
    assert user.ask(f"{LOG}\n\nWhy does this fail?").memory_status == "injected"
    assert sum(encoded) < 50
    assert read == [len("Why does this fail?")]


def test_a_long_text_is_taken_in_short_pieces(gateway, pieces):
    encoded, read = pieces
    assert gateway.run(gateway.parts.models.read(LOG, "mining"))
    assert (max(encoded), read) == (256, [2000])


def test_the_hub_is_not_imported_once_the_model_is_here(gateway):
    code = "import sys, gateway.app, gateway.models.local as m; m.Models(True); print('huggingface_hub' in sys.modules)"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "False"
