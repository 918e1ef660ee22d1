import json
import math
from pathlib import Path

import pytest
from click.testing import CliRunner

from examples.trial import tools
from runtime_bridge import ToolError
from runtime_bridge.cli.main import main
from runtime_bridge.cli.trial import read_toml
from runtime_bridge.trial.formats import Profile, Task, Tasks
from tests.bridge.support import UNSENDABLE
from tests.provider import completion, tool_call

EXAMPLE = Path(tools.__file__).parent
READ = tool_call("read_file", '{"path": "config/app.toml"}')
REACT = [completion(None, "tool_calls", tool_calls=[READ]), "I have it.", "8421"]
LNDL = ["No block.", '<lact a>read_file("config/app.toml")</lact>', 'OUT{answer: "8421"}']


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("TRIAL_KEY", "key-of-the-test")


def bridge(*arguments):
    return CliRunner().invoke(main, arguments, catch_exceptions=False)


def compare(provider, a="", b='loop = "lndl-calls"', tasks=2, toolbox=f"{EXAMPLE}/tools.py:TOOLS"):
    listed = (f'[[tasks]]\nid = "t{n}"\nquestion = "Port?"\ncheck = "8421"\n' for n in range(tasks))
    Path("tasks.toml").write_text("".join(listed), "utf-8-sig", newline="\r\n")
    shared = f'endpoint = "{provider.url}"\nmodel = "m"\ntools = "{toolbox}"\n'
    Path("a.toml").write_text(f'{shared}api_key_env = "TRIAL_KEY"\n{a}')
    Path("b.toml").write_text(shared + b)
    return bridge("compare", "tasks.toml", "a.toml", "b.toml")


def rows():
    return [json.loads(line) for line in Path("rows.jsonl").read_text().splitlines()]


def test_runs_alternate_and_are_recorded(provider):
    provider.script = [*REACT, *LNDL, *LNDL, *REACT]
    done = compare(provider)
    assert [row["task"] + row["arm"] for row in rows()] == ["t0a", "t0b", "t1b", "t1a"]
    assert all((row["requests"], row["tool_calls"], row["check"]) == (3, 1, True) for row in rows())
    assert rows()[1]["replies"] == LNDL and "read_file" in rows()[0]["replies"][0]
    assert "[1/4] t0 a: accepted; spend: 3 request(s), 1 tool call(s)" in done.stdout
    asked, result = provider.requests[1]["messages"][-2:]
    assert asked["tool_calls"][0]["id"] == result["tool_call_id"] and "8421" in result["content"]
    assert ["tools" in each for each in provider.requests[:4]] == [True, True, False, False]
    assert provider.keys[2:4] == ["Bearer key-of-the-test", "Bearer none"]
    totals = json.loads(bridge("report", "rows.jsonl", "--format=json").stdout)["totals"]["b"]
    assert (totals["repair_rounds"], totals["input_tokens"]) == ({"no-call-or-answer": 2}, 60)


def test_react_repairs_bad_calls_and_can_finish_without_a_separate_answer_request(provider):
    bad = completion(None, tool_calls=[tool_call("raed_file", "{}"), tool_call("search", "{")])
    provider.script = [bad, completion(None, "length", tool_calls=[READ]), "8421", *LNDL]
    compare(provider, a="answer_request = false", tasks=1)
    assert (rows()[0]["tool_calls"], rows()[0]["check"]) == (0, True)
    assert rows()[0]["repair_causes"] == ["unknown-tool", "truncated", None]


def test_a_stopped_run_goes_on_and_no_key_is_written(provider):
    provider.script = [400, *LNDL, *LNDL, 401]
    stopped = compare(provider)
    assert (stopped.exit_code, len(rows()), rows()[0]["check"]) == (1, 3, False)
    assert "key-of-the-test" not in stopped.output + Path("rows.jsonl").read_text()
    whole = Path("rows.jsonl").read_bytes()
    Path("rows.jsonl").write_bytes(whole[:-30])  # as if it was killed while writing
    provider.script = [*LNDL, *REACT]
    assert (compare(provider).exit_code, provider.script) == (0, [])
    assert len(json.loads(bridge("report", "rows.jsonl", "--format=json").stdout)["tasks"]) == 2
    assert "has changed" in compare(provider, a="round_budget = 2").stderr


@pytest.mark.parametrize(
    ("given", "message"),
    [
        ({"b": 'loop = "plan"'}, "b.toml: loop"),
        ({"b": "version = 2"}, "b.toml: version"),
        ({"b": 'api_key = "x"'}, "b.toml: api_key"),
        ({"b": 'api_key_env = "NOT_SET_ANYWHERE"'}, "is not set"),
        ({"b": 'name = "a"'}, "same name"),
        ({"b": "chains = true"}, "settings of the LNDL loops"),
        ({"b": 'loop = "lndl"\nform = "short"'}, "b.toml: form"),
        ({"b": "loop ="}, "not valid TOML"),
        ({"toolbox": "none.py:TOOLS"}, "needs tools"),
        ({"tasks": 0}, "tasks.toml: tasks"),
    ],
)
def test_a_bad_trial_is_refused_before_any_request(provider, given, message):
    Path("none.py").write_text("TOOLS = []")
    done = compare(provider, **given)
    assert (done.exit_code, provider.requests) == (2, [])
    assert message in done.stderr


def write_lines(name, *records):
    Path(name).write_text("".join(json.dumps(each) + "\n" for each in records))


def test_the_report_computes_its_figures_and_a_verdict_by_checks_and_by_reading():
    spent = {"lndl": [2, 2, 3, 9], "react": [3, 4, 9]}
    runs = [
        {"task": f"t{n}", "arm": arm, "requests": count, "tool_calls": 1, "check": True}
        for arm, counts in spent.items()
        for n, count in enumerate(counts)
    ]
    write_lines("rows.jsonl", *runs)
    write_lines("read.jsonl", {"task": "t2", "arm": "lndl", "reading": False})
    command = ("report", "rows.jsonl", "--readings=read.jsonl")
    figures = json.loads(bridge(*command, "--format=json").stdout)
    assert (figures["baseline"], figures["unpaired"]) == ("react", ["t3"])
    assert figures["totals"]["lndl"]["requests_per_accepted"] == {"check": 7 / 3, "reading": 3.5}
    gap = {"mean": -3, "standard_error": pytest.approx(math.sqrt(7 / 3)), "pairs": 3}
    assert figures["differences"]["requests"] == gap
    assert "It holds by the checks and fails on reading." in bridge(*command).stdout
    write_lines("read.jsonl", {"task": "t9", "arm": "lndl", "reading": False})
    assert "but no run" in bridge(*command).stderr
    write_lines("rows.jsonl", *runs, runs[0])
    assert "more than one row" in bridge("report", "rows.jsonl").stderr


def test_repeating_a_question_passes_no_example_task_and_tools_read_only_their_folder():
    tasks = Tasks.model_validate(read_toml(str(EXAMPLE / "tasks.toml"))).tasks
    assert len(tasks) >= 20 and not any(task.accepts(task.question) for task in tasks)
    assert tools.search("retry_limit =") == ["src/retry.js:1: export const RETRY_LIMIT = 7;"]
    for outside in ("../tools.py", str(EXAMPLE / "tools.py"), "config/../../tasks.toml"):
        with pytest.raises(ToolError):
            tools.read_file(outside)


@pytest.mark.parametrize(("reply", "sent"), UNSENDABLE)
def test_both_loops_send_a_reply_back_in_a_form_that_providers_take(provider, reply, sent):
    provider.script = [reply, "8421", reply, LNDL[-1]]
    assert (compare(provider, tasks=1).exit_code, provider.script) == (0, [])
    assert [each["messages"][2]["content"] for each in provider.requests[1::2]] == [sent, sent]
    assert [(row["check"], row["replies"][0]) for row in rows()] == [(True, reply)] * 2


def test_react_sends_back_half_an_emoji_beside_a_call_and_in_its_result(provider):
    Path("odd.py").write_text('def name():\n    return "\\udcff.txt"\nTOOLS = [name]')
    asked = completion("So \ud83d", "tool_calls", tool_calls=[tool_call("name", "{}")])
    provider.script = [asked, "8421", LNDL[-1]]
    compare(provider, a="answer_request = false", tasks=1, toolbox="odd.py:TOOLS")
    sent = [each["content"] for each in provider.requests[1]["messages"][2:]]
    assert (sent, rows()[0]["check"]) == (["So \\ud83d", "\\udcff.txt"], True)


def test_the_report_shows_requests_with_and_without_chains(provider):
    find = '<lact u>find_user(email="bo@example.com")</lact>'
    orders = "<lact o>list_orders(user_id={})</lact>"
    provider.script = [find + orders.format("u.id"), LNDL[-1], find, orders.format(9035), LNDL[-1]]
    lndl = 'loop = "lndl-calls"\n'
    compare(provider, a=f"{lndl}chains = true", b=f'{lndl}form = "tags"', tasks=1)
    assert [(row["requests"], row["tool_calls"], row.get("chains")) for row in rows()] == [
        (2, 2, True),
        (3, 2, None),
    ]
    assert "hammock" in provider.requests[1]["messages"][-1]["content"]
    figures = json.loads(bridge("report", "rows.jsonl", "--format=json").stdout)
    assert figures["baseline"] == "b"
    assert figures["chains"]["accepted"] == {"tasks": 1, "without": 3, "with": 2}
    assert "| All tasks | 1 | 3 | 2 |" in " ".join(bridge("report", "rows.jsonl").stdout.split())
    assert "has changed" in compare(provider, a=lndl, b=f'{lndl}form = "tags"', tasks=1).stderr


def test_a_row_of_version_1_still_matches_its_profile():
    row = json.loads(
        (EXAMPLE.parents[1] / "tests/surface/rows_v1.jsonl").read_text().split("\n")[1]
    )
    settings = {"model": row["model"], "tools": "tools.py:TOOLS", "loop": "lndl-calls"}
    settings |= {"round_budget": 3, "options": {"temperature": 0, "max_tokens": 120}}
    profile = Profile(name="a", endpoint="http://127.0.0.1", **settings)
    task = Task(id="t01", question="Which port does config/app.toml set?", check="8421")
    assert profile.fingerprint(task) == row["fingerprint"]


def test_a_full_context_fails_only_its_task_and_a_listed_finish_reason_is_accepted(provider):
    provider.script = [completion("84", "model_length")] * 2
    provider.script += [completion(LNDL[-1], "over"), completion("8421", "over")]
    own = 'finish_reasons = ["over"]\n'
    compare(provider, a=f"{own}answer_request = false", b=f'{own}loop = "lndl-calls"')
    assert [(row["requests"], row["check"]) for row in rows()] == [(1, False)] * 2 + [(1, True)] * 2


def test_a_dependent_task_is_solvable_and_only_the_chains_profile_turns_chains_on():
    tasks = Tasks.model_validate(read_toml(str(EXAMPLE / "dependent.toml"))).tasks
    assert not any(task.accepts(task.question) for task in tasks)
    newest = tools.list_orders(tools.find_user("ann@example.com").id)[0]
    assert tasks[-1].accepts(tools.track(newest.parcel_id).status)
    paths = (str(EXAMPLE / f"{name}.toml") for name in ("react", "lndl-calls", "chains"))
    assert [Profile(name="a", **read_toml(path)).chains for path in paths] == [False, False, True]
