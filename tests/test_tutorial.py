import re
import shlex
from pathlib import Path

TUTORIAL = (Path(__file__).parent.parent / "docs/tutorial.md").read_text("utf-8")


def timeless(text):
    return re.sub(r"\w+day \d{4}-\d\d-\d\d \d\d:\d\d|\d+[sm] ago", "TIME", text)


def test_the_tutorials_steps_print_what_it_shows(start_process, tmp_path, monkeypatch, capsys):
    [command] = re.findall(r"```sh\nmemory-gateway serve (.*?)\n```", TUTORIAL)
    (script, _), *steps = re.findall(r"```python\n(.*?)```(?:\n\n```text\n(.*?)```)?", TUTORIAL, re.DOTALL)
    assert sum(bool(shown) for _, shown in steps) == TUTORIAL.count("```text") > 0
    monkeypatch.chdir(tmp_path)
    names = {}
    exec(script.replace("8788", "0"), names)
    with names["provider"] as provider:
        try:
            gateway = start_process(*shlex.split(command.replace("8788", str(provider.server_port))))
            gateway.data_dir, names["GATEWAY"] = tmp_path / "tutorial-data", gateway.url
            for step, shown in steps:
                exec(step, names)
                printed = capsys.readouterr().out
                assert not shown or timeless(printed) == timeless(shown), step
                gateway.settle()
        finally:
            provider.shutdown()
    assert gateway.request("GET", "/console").status == 200
