import asyncio
import json

import pytest

from gateway import Settings
from gateway.cli import main
from gateway.evaluation.loading import load_set
from gateway.evaluation.scoring import score
from gateway.evaluation.sets import read_set
from tests.support import days_ago, memory, message, run_cli


def question(text, *evidence, **fields):
    return {"type": "question", "text": text, "evidence": evidence, **fields}


def lines(*records):
    return "".join(json.dumps(record) + "\n" for record in records)


def dialogue(**changed):
    turns = [
        {"speaker": "Ana", "dia_id": "D1:1", "text": "I adopted a greyhound.", "blip_caption": "a thin dog"},
        {"speaker": "Rui", "dia_id": "D1:2", "text": "I bought a kayak."},
    ]
    talk = {"speaker_a": "Ana", "session_1_date_time": "1:56 pm on 8 May, 2023", "session_1": turns}
    asked = [
        {"question": "What did Ana adopt, and Rui buy?", "evidence": ["D1:01; D:1:2", "D1:1"], "category": 1},
        {"question": "What did Rui adopt?", "evidence": ["D1:1"], "category": 5},
        {"question": "Who sings?", "evidence": ["D9:9"], "category": 4},
    ]
    return json.dumps([{"conversation": talk | changed, "qa": asked}])


OWN = lines(
    message("The boiler was serviced by Okafor & Sons.", created_at=days_ago(400)),
    memory("Hybrid search suits vague database questions.", category="insight", scope="atlas"),
    question("Who serviced the boiler?", "serviced by Okafor & Sons"),
    question("Which search suits vague database questions?", "Hybrid search", scope="atlas"),
)


@pytest.fixture
def file(tmp_path):
    return tmp_path / "set.json"


def test_it_prints_a_row_for_each_mode_and_leaves_the_configured_stores_alone(file, tmp_path, dead_url):
    file.write_text(OWN)
    config = {
        "storage": {"data_dir": str(tmp_path / "data"), "url": dead_url.replace("http", "postgresql")},
        "index": {"url": dead_url},
        "mining": {"model": "openai/none", "api_base": dead_url},
        "identity": {"user_from": ["user"]},
        "retention": {"message_days": 30},
    }
    (tmp_path / "config.yaml").write_text(json.dumps(config))

    done = run_cli("eval", file, "--mode", "prompt_injection", "Semantic", "--config", tmp_path / "config.yaml")

    assert done.returncode == 0, done.stderr
    heading, *rows = (line.split() for line in done.stdout.splitlines())
    assert {"recall", "tokens", "ms"} <= set(heading)
    assert [row[:3] for row in rows] == [["prompt_injection", "2", "50.0%"], ["semantic", "2", "100.0%"]]
    assert "Loading" in done.stderr
    assert not (tmp_path / "data").exists()


def test_one_loaded_set_is_scored_many_times(file):
    file.write_text(dialogue())

    async def scores():
        async with load_set(read_set(file), Settings(), progress=False) as bench:
            tries = [(Settings(), 300), (Settings(), 0), (Settings(recall={"budget": 0}), None), (Settings(), 300)]
            return [await score(bench, settings, budget=budget, progress=False) for settings, budget in tries]

    first, *starved, again = asyncio.run(scores())
    assert (first.questions, first.recall, first.complete, first.degraded) == (1, 1, 1, 0)
    assert 0 < first.mean_tokens == again.mean_tokens <= 300
    assert [(got.recall, got.mean_tokens) for got in starved] == [(0, 0), (0, 0)]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_locomo_is_read_with_captions_and_without_unanswerable_questions(file, encoding):
    file.write_text(dialogue(), encoding)
    [sample] = read_set(file)
    assert [(record.role, record.name) for record in sample.records] == [("user", "Ana"), ("assistant", "Rui")]
    assert [probe.evidence for probe in sample.probes] == [
        ("I adopted a greyhound. [photo: a thin dog]", "I bought a kayak.")
    ]


SAID, ASKED = "Ana's boiler, serviced in May.", "When was it serviced?"
ITEMS = [memory(SAID), question(ASKED, "Ana's boiler")]
TABLE = f'Question,Evidence,Text,My notes\n,,"{SAID}",\n\n{ASKED},Ana\'s boiler,,easy\n'
SAVED = {
    "CR": lines(*ITEMS).replace("\n", "\r").encode(),
    "array": json.dumps(ITEMS, indent=2).replace("\n", "\r").encode("utf-16"),
    "lists": json.dumps(
        {"records": ITEMS[:1], "questions": [{"question": ASKED, "evidence": ["Ana's boiler"]}]}
    ).encode(),
    "memories": json.dumps({"memories": ITEMS[:1], "questions": ITEMS[1:]}, indent=1).encode(),
    "one row": f"Text;Question;Evidence\n{SAID};{ASKED};Ana's boiler".encode(),
    "capitals": lines({"Type": "Memory", "Text": SAID}, ITEMS[1] | {"type": "Question"}).encode(),
    "headers": lines(ITEMS[0], {"Question": ASKED, "Evidence": "Ana's boiler", "Answer": "May"}).encode(),
    "curly quotes": lines(ITEMS[0], question(ASKED, "Ana’s boiler")).encode(),
    "commas": TABLE.replace("\n", "\r").encode("utf-8-sig"),
    "semicolons and a title": f"My set;;\nquestion;evidence;text\n;;{SAID}\n{ASKED};Ana's boiler\n".encode(),
    "tabs": f"Type\tText\tEvidence\r\nMemory\t{SAID}\t\r\nQuestion\t{ASKED}\tAna's boiler".encode("utf-16"),
}


@pytest.mark.parametrize("name", SAVED)
def test_a_set_reads_the_same_however_it_was_saved(file, name):
    file.write_bytes(SAVED[name])
    [sample] = read_set(file)
    assert [record.text for record in sample.records] == [SAID]
    assert [(probe.text, *map(str.lower, probe.evidence)) for probe in sample.probes] == [(ASKED, "ana's boiler")]


@pytest.mark.parametrize(
    ("content", "complaint"),
    [
        (None, "cannot be read"),
        ("", "no question"),
        ("[]", "no question"),
        (b"caf\xe9 au lait", "not UTF-8"),
        (OWN + "{oops\n", "Line 5: not valid JSON"),
        ("```json\n" + OWN, "Line 1, item 1: not JSON"),
        (OWN + "7\n", "Line 5: each record must be an object"),
        (OWN + lines({"type": "message", "content": "Hi"}), "Line 5: conversation"),
        (OWN + lines(question("Why?")), "Line 5: evidence"),
        (OWN + lines(question(" ", "boiler")), "Line 5: text"),
        (OWN + lines(question("Why?", "boiler", evidense=[])), "Line 5: evidense: unknown field"),
        (OWN + lines(question("Why?", "the furnace")), "Line 5: no record holds the evidence 'the furnace'"),
        (OWN + lines({"type": "query"}), "Line 5: its 'type' must be one of question,"),
        (lines({"Question": "Why?", "Evidence": "boiler"}), "it holds only questions"),
        ("Question\nWhy?\n", "neither JSON nor a table with an Evidence column"),
        ("Question,Evidence\nWhy, then?,boiler\n", "Line 2: has more cells than the header"),
        ("Question,Evidence,Text\n,,A boiler.\nWhy?,,\n", "Line 3: evidence"),
        ("[\n{,}]", "Line 2, item 1: not JSON"),
        ("[" * 5000, "nested"),
        ("[3]", "sample 1: must be an object"),
        ('[{"conversation": {}}]', "sample 1: qa"),
        (dialogue(session_1_date_time="May"), "sample 1: session_1_date_time"),
        (dialogue(session_1=None), "sample 1: session_1: must be a list"),
        (dialogue(session_1=[{"speaker": "Ana", "dia_id": "D1:1"}]), "sample 1: session_1, turn 1: text"),
    ],
    ids=lambda value: str(value)[-24:],
)
def test_bad_input_is_named_with_its_place(file, capsys, monkeypatch, content, complaint):
    monkeypatch.setattr("gateway.cli.start_logging", lambda: None)
    if content is not None:
        file.write_bytes(content if isinstance(content, bytes) else content.encode())
    assert main(["eval", str(file)]) == 1
    said = capsys.readouterr().err
    assert said.startswith(f"memory-gateway: {file}: ")
    assert complaint in said


@pytest.mark.parametrize("flags", [("--budget", "-1"), ("--budget", "99999"), ("--mode", "psychic")])
def test_a_bad_flag_is_named(file, capsys, monkeypatch, flags):
    monkeypatch.setattr("gateway.cli.start_logging", lambda: None)
    file.write_text(OWN)
    with pytest.raises(SystemExit, match=r"[12]"):
        raise SystemExit(main(["eval", str(file), *flags]))
    assert flags[0] in capsys.readouterr().err
