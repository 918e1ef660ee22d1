import copy
import gc
import pickle
import weakref
from functools import partial

import pytest

from runtime_bridge import Turn, contract_cache, run
from tests.bridge.support import ANSWER, TOOLS, Script, Stock, calls, say


class Shop:
    def __init__(self, name):
        self.name = name

    def owner(self) -> str:
        return self.name


def owner(shop, greeting: str = "") -> str:
    return shop.name


@pytest.fixture
def written(monkeypatch):
    """The contracts whose guidance has been written."""
    contracts, write = [], contract_cache.write_guidance
    contract_cache._remembered.cache_clear()
    monkeypatch.setattr(contract_cache, "write_guidance", lambda c: contracts.append(1) or write(c))
    return contracts


@pytest.mark.parametrize("target", [None, Stock, list[Stock], Stock.model_json_schema()], ids=str)
def test_a_second_turn_reuses_the_first_ones_work(written, target):
    tools = [*TOOLS, {"name": "ping"}]
    first, second = (Turn("Go.", tools=iter(tools), target=target) for _ in range(2))
    assert (first.guidance, len(written)) == (second.guidance, 1)
    assert Turn("Go.", tools=tools, target=target, policy="inline").guidance != (first.guidance)


@pytest.mark.parametrize(
    "tool_for", [lambda s: partial(owner, s), lambda s: partial(owner, shop=s), lambda s: s.owner]
)
def test_each_turn_calls_its_own_function_and_none_is_kept_alive(written, tool_for):
    for name in ("ada", "bo"):
        shop, chat = Shop(name), Script(calls(a="owner()"), ANSWER)
        run("Go.", chat=chat, tools=[tool_for(shop)])
        assert f">{name}<" in chat.last
        reference = weakref.ref(shop)
        del shop
        gc.collect()
        assert reference() is None
    assert len(written) == 1


def test_a_change_to_a_schema_a_definition_or_a_function_is_seen():
    def look(where: str):
        """Looks."""

    schema = {"type": "object", "properties": {"n": {"type": "integer"}}}
    ping = {"name": "ping", "parameters": {"properties": {"host": {"type": "string"}}}}
    first = Turn("Go.", tools=[look, ping], target=schema)
    schema["properties"]["n"]["type"] = "boolean"
    ping["parameters"]["properties"]["port"] = {"type": "integer"}
    look.__doc__, look.__annotations__["where"] = "Peers.", float
    guidance = Turn("Go.", tools=[look, ping], target=schema).guidance
    assert all(word in guidance for word in ("boolean", "port", "Peers.", "where:number"))
    assert say(first, "OUT{n: 3}").output == {"n": 3}


@pytest.mark.parametrize("copied", [copy.deepcopy, lambda turn: pickle.loads(pickle.dumps(turn))])
def test_a_copy_of_a_turn_has_its_tools(copied):
    chat = Script(calls(a="read('x')", b="ping()"), ANSWER)
    run(copied(Turn("Go.", tools=[{"name": "ping"}, *TOOLS])), chat=chat, execute=lambda c: "pong")
    assert "text of x" in chat.last and "pong" in chat.last
