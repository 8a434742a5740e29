import json

import yaml

from gateway import Settings
from tests.support import days_ago, memory, run_cli

THINGS = ("boat", "cat", "street", "dentist", "band", "school", "horse", "cafe")


def written(tmp_path, records):
    file = tmp_path / "set.jsonl"
    file.write_text("".join(json.dumps(record) + "\n" for record in records))
    return file


def test_tune_finds_that_the_newer_memory_is_the_right_one_and_prints_settings(tmp_path):
    records = []
    for thing in THINGS:
        records += [
            memory(f"My {thing} is called Alder.", created_at=days_ago(300)),
            memory(f"My {thing} is called Birch.", confidence=0.2),
            {"type": "question", "text": f"What is my {thing} called?", "evidence": [f"My {thing} is called Birch."]},
        ]
    (tmp_path / "config.yaml").write_text("recall: {memories: 1}")

    done = run_cli("tune", written(tmp_path, records), "--config", tmp_path / "config.yaml", "--trials", 12)

    assert "held out: 0.0% before, 100.0% after" in done.stdout, done.stderr
    weights = Settings(**yaml.safe_load(done.stdout)).ranking.weights
    assert weights.recency > weights.confidence


def test_tune_refuses_a_set_too_small_to_split(tmp_path):
    records = [memory("I keep bees."), {"type": "question", "text": "Bees?", "evidence": ["bees"]}]
    done = run_cli("tune", written(tmp_path, records))
    assert (done.returncode, "at least 4 questions" in done.stderr) == (1, True)
