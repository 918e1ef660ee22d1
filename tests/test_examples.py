import os
import shutil
import sqlite3
import subprocess
import sys
from contextlib import closing

import pytest

from tests.drafts.support import Statement, cutting, expected, rows
from tests.provider import completion
from tests.support import EXAMPLES, output


@pytest.mark.parametrize(
    ("command", "printed"),
    [
        ("bridge/ask.py", "2 request(s), 2 tool call(s)"),
        ("bridge/sandbox.py", "Archiving [400, 800, 1200, 1600, 2000]"),
        ("invoice/live.py", "171.30"),
        ("logs/dask_job.py logs/small_model.jsonl", '{"failed": 13, "ok": 11}'),
        *(
            (f"adapters/with_{n}.py", "7 lamps.")
            for n in ("mcp", "pydantic_ai", "langgraph", "lionagi")
        ),
    ],
)
def test_each_offline_example_prints_what_it_should(command, printed):
    assert printed in output(sys.executable, *command.split())


@pytest.mark.parametrize("sdk", ["openai", "anthropic"])
def test_each_sdk_example_calls_its_tool_and_answers(provider, sdk):
    provider.script = ['<lact n>stock(item="lamp")</lact>', 'OUT{answer: "7 lamps."}']
    assert "7 lamps." in output(sys.executable, f"adapters/with_{sdk}.py", provider.url, "small")
    assert ">7<" in str(provider.requests[1]["messages"][-1]["content"])


def test_the_agents_sdk_example_runs_every_call_of_a_reply(provider):
    both = '<lact a>stock(item="lamp")</lact>\n<lact b>stock(item="desk")</lact>'
    provider.script = ["<lact a>stok()</lact>", both, "7 lamps."]
    assert "7 lamps." in output(sys.executable, "adapters/with_agents_sdk.py", provider.url, "m")
    told = provider.requests[2]["messages"][-1]["content"]
    assert "<result a>7<" in told and "<result b>0<" in told


def test_the_one_line_example_runs_and_matches_its_guide(provider):
    provider.script = ['OUT{lines(desc,qty):[["lamp",2]]}']
    settings = {"OPENAI_BASE_URL": provider.url, "OPENAI_API_KEY": "none"}
    assert "Line(desc='lamp', qty=2)" in output(sys.executable, "adapters/one_line.py", **settings)
    code = (EXAMPLES / "adapters" / "one_line.py").read_text()
    assert code in (EXAMPLES.parent / "docs" / "openai.md").read_text(encoding="utf-8")


def test_the_readmes_extraction_example_runs_and_matches_its_file(provider):
    provider.script = ['OUT{name: "Ada", age: "old"}', 'OUT{name: "Ada", age: 36}']
    settings = {"OPENAI_BASE_URL": provider.url, "OPENAI_API_KEY": "none"}
    assert output(sys.executable, "adapters/extract.py", **settings) == "name='Ada' age=36\n"
    lines = (EXAMPLES / "adapters" / "extract.py").read_text().splitlines()
    assert len(list(filter(None, lines))) < 10
    assert "\n".join(lines) in (EXAMPLES.parent / "README.md").read_text(encoding="utf-8")


def test_the_conversation_example_sends_an_image_calls_a_tool_and_streams(provider, tmp_path):
    (image := tmp_path / "shelf.png").write_bytes(b"\x89PNG")
    answer = '```lndl\nOUT{{item:"lamp",order:{},reason:"There are 7 in the storeroom."}}\n```'
    provider.script = ['<lact n>stock(item="lamp")</lact>', answer.format(3), answer.format(13)]
    said = output(sys.executable, "adapters/conversation.py", provider.url, "small", image)
    assert "Order 3 of 'lamp'." in said and "Order 13 of 'lamp'." in said
    assert len({line for line in said.splitlines() if "'reason': 'Ther" in line}) > 3
    system, asked, *rest = provider.requests[2]["messages"]
    assert system["content"].startswith("You help a shop") and provider.requests[2]["stream"]
    assert asked["content"][1]["image_url"] == {"url": "data:image/png;base64,iVBORw=="}
    assert [each["role"] for each in rest] == ["assistant", "user"] * 2


@pytest.mark.skipif(not shutil.which("node"), reason="needs Node.js; .ci/run requires it")
def test_the_node_client_drives_a_turn():
    assert output("node", "node/turn.mjs").endswith('success\n{"port":8421,"workers":4}\n')


def test_the_support_example_pays_a_refund_only_after_it_is_approved(provider, tmp_path):
    def desk(*command, replies):
        provider.script = list(replies)
        settings = {"OPENAI_BASE_URL": provider.url, "OPENAI_API_KEY": "none"}
        return output(sys.executable, "support/desk.py", tmp_path, *command, **settings)

    def refunds():
        with closing(sqlite3.connect(tmp_path / "shop.db")) as db:
            return db.execute("select * from refunds").fetchall()

    def told():
        return provider.requests[-1]["messages"][-1]["content"]

    assert desk("say", "Hello!", replies=["Hello! How can I help?"]) == "Hello! How can I help?\n"
    desk("say", "How many orders have I?", replies=["<lact r1>orders()</lact>", "2,000."])
    paging = '<lact r1_2>next_part(result="r1",part=2)</lact>'
    assert "of 2000" in told() and paging in told() and "lamp" not in told()
    replies = [paging, "<lact r2>refund(order=1900,amount=30)</lact>"]
    assert "To approve" in desk("say", "Refund my lamp.", replies=replies)
    assert '[1900,"lamp",30]' in told() and refunds() == []
    assert desk("approve", replies=["It is on its way."]) == "It is on its way.\n"
    assert "Refunded 30" in told() and refunds() == [(1900, 30)]


def test_two_processes_that_approve_at_once_pay_once(provider, tmp_path):
    def desk(*command):
        settings = os.environ | {"OPENAI_BASE_URL": provider.url, "OPENAI_API_KEY": "none"}
        command = [sys.executable, "support/desk.py", tmp_path, *command]
        return subprocess.Popen(command, cwd=EXAMPLES, env=settings)

    provider.script = ["<lact a>refund(1,11)</lact>\n<lact b>refund(2,12)</lact>"]
    assert desk("say", "Refund both.").wait(120) == 0
    clicks = [desk("approve"), desk("approve")]
    assert sorted(click.wait(120) for click in clicks) == [0, 1]
    assert desk("approve").wait(120) == 1  # a late click must not approve the second refund
    with closing(sqlite3.connect(tmp_path / "shop.db")) as db:
        assert db.execute("select * from refunds").fetchall() == [(1, 11)]


def test_the_long_table_example_gets_all_1000_rows_though_replies_are_cut(provider, tmp_path):
    listed = rows(1000)

    def cut(request):
        reply = cutting(listed, request["max_completion_tokens"])(request["messages"])
        return completion(reply.text, reply.cut_reason or "stop")

    (file := tmp_path / "statement.txt").write_text("\n".join(map(str, listed)))
    provider.script = [cut] * 20
    settings = {"OPENAI_BASE_URL": provider.url, "OPENAI_API_KEY": "none"}
    printed = output(sys.executable, "adapters/long_table.py", file, **settings)
    assert Statement.model_validate_json(printed) == expected(listed)
    assert len(provider.requests) > 5
