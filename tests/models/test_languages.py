"""Other languages than English, and the encoder that they need."""

import threading

import pytest

from gateway.models import multilingual, multilingual_build
from tests.mining.reading import after, holds, texts
from tests.support import PATIENCE, eventually


@pytest.mark.parametrize(
    ("said", "word"),
    [
        ("Mon chien s'appelle Biscotte.", "Biscotte"),
        ("Mein Hund heißt Keks.", "Keks"),
        ("我的狗叫饼干。", "饼干"),
        ("うちの犬の名前はポチです。", "ポチ"),
        ("우리 강아지 이름은 콩이예요.", "콩이"),
        ("Мою собаку зовут Бублик.", "Бублик"),
        ("मेरे कुत्ते का नाम मोती है।", "मोती"),
        ("หมาของฉันชื่อข้าวปั้น", "ข้าวปั้น"),
        ("Jag har en hund som heter Skorpan.", "Skorpan"),
    ],
)
def test_a_fact_is_kept_and_found_from_english(user, said, word):
    assert holds(after(user, said), word)
    assert word in user.ask("What is my dog called?").added


@pytest.mark.parametrize(("said", "word"), [("किताब अलमारी में रखी है", "किताब"), ("กุญแจสำรองอยู่ใต้กระถางต้นไม้", "กุญแจ")])
def test_words_are_cut_whole_in_scripts_with_marks(user, said, word):
    user.say(said)
    user.gateway.settle()
    [quote] = [one for one in user.admin("POST", "/search", {"query": word}).json["quotes"] if one["text"] == said]
    assert quote["parts"]["keywords"] > 0


def test_english_code_and_names_load_no_second_encoder(start_gateway):
    gateway = start_gateway()
    after(gateway.user(), "im in llandudno w/ Siobhán", "for (i=0;i<n;i++) { xs[i] = f(i); }", "ok", "🐝🐝", "ZX-4471?")
    user = gateway.user()
    after(user, "My son Emeka plays the oboe.", "What should I get my cousin?", "Forget Emeka.", "Leila")
    assert list(gateway.parts.models._encoders) == ["english"]


@pytest.fixture
def download(monkeypatch, tmp_path):
    """The encoder is not there until this is set."""
    real, link, done = multilingual.folder(), tmp_path / "encoder", threading.Event()
    monkeypatch.setattr(multilingual, "folder", lambda: link)
    monkeypatch.setattr(multilingual_build, "build", lambda: done.wait(PATIENCE) and link.symlink_to(real))
    yield done
    done.set()


def test_nobody_waits_for_the_download_and_nothing_is_lost(start_gateway, download):
    gateway = start_gateway()
    user, other = gateway.user(), gateway.user()
    assert user.say("Mein Hund heißt Keks.").memory_status == "degraded"
    other.say("I keep bees.")
    assert "bees" in other.say("Which animals do I keep?", "b").added
    eventually(lambda: "being fetched" in gateway.health()["faults"].get("failed jobs", ""))
    assert gateway.admin("GET", "/status").json["pending_jobs"]

    download.set()

    assert (texts(user), gateway.admin("GET", "/status").json["failed_jobs"]) == (["Mein Hund heißt Keks."], 0)
    assert "Keks" in user.ask("What is my dog called?").added


def test_turned_off_it_is_never_fetched(start_gateway, download):
    user = start_gateway(embedding={"other_languages": False}).user()
    assert user.say("Mein Hund heißt Keks.").memory_status == "injected"
    assert "Keks" in user.ask("Wer ist Keks?").added
