"""The recipes for libraries that have no adapter, each run with the real library."""

import sys
from importlib.util import find_spec

import pytest

from tests.provider import candidates, completion
from tests.support import output

CALL, ANSWER = '<lact n>stock(item="lamp")</lact>', 'OUT{answer: "7 lamps."}'
# Exits before anything is sent elsewhere. An exception would not do: LiteLLM swallows them.
ONLY_THE_PROVIDER = """
import os, runpy, sys
port = int(sys.argv.pop(1))
def check(event, given):
    address = {"socket.connect": given[1:2], "socket.getaddrinfo": (given[:2],)}.get(event)
    if address and address != (("127.0.0.1", port),):
        print("reached for", address, file=sys.stderr, flush=True)
        os._exit(3)
sys.addaudithook(check)
runpy.run_path(sys.argv.pop(1))
"""


def check_recipe(provider, name, model, **environment):
    command = [
        "-c",
        ONLY_THE_PROVIDER,
        str(provider.server_port),
        f"adapters/with_{name}.py",
        model,
    ]
    said = output(sys.executable, *command, **environment)
    assert "7 lamps.\nspend: 3 request(s), 1 tool call(s)" in said and "30 token(s) in" in said
    assert ">7<" in str(provider.requests[2])


@pytest.mark.skipif(not (find_spec("google") and find_spec("google.genai")), reason="google-genai")
def test_the_gemini_recipe_runs_a_turn_and_repairs_a_cut_reply(provider):
    provider.script = [candidates(CALL, "RECITATION"), CALL, ANSWER]
    check_recipe(
        provider, "gemini", "m", GOOGLE_GEMINI_BASE_URL=provider.url, GEMINI_API_KEY="none"
    )
    assert "RECITATION" in str(provider.requests[1]["contents"][-1])
    assert "stock(" in str(provider.requests[0]["systemInstruction"])


@pytest.mark.skipif(not find_spec("litellm"), reason="litellm")
def test_the_litellm_recipe_runs_a_turn_and_repairs_a_cut_reply(provider):
    # LiteLLM calls this reason "stop", and keeps the server's own word beside it.
    provider.script = [completion(CALL, "abort"), CALL, ANSWER]
    settings = {"OPENAI_BASE_URL": provider.url, "OPENAI_API_KEY": "none"}
    settings |= {"LITELLM_LOCAL_MODEL_COST_MAP": "True", "LITELLM_MODE": "PRODUCTION"}  # no .env
    check_recipe(provider, "litellm", "openai/m", **settings)
    assert "abort" in provider.requests[1]["messages"][-1]["content"]
