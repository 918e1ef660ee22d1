"""Answers one structured-output request by running an LNDL turn of one or more requests."""

import hashlib
import json
from functools import lru_cache
from typing import Any, Literal

from pydantic_core import to_json

from lndl_compiler import Retry, Success
from lndl_compiler.internal import ReplyReader, exact_numbers, holds_rows

from ..contract_cache import contract_for
from ..host_types import Reply, cut_at_cap
from ..policy import DEFAULT, Policy
from ..rounds.turn import Turn
from ..spend import Meter, Spend
from .apis import APIS, ChatApi, Json, ResponsesApi, Wanted

MAX_REQUESTS = 10
#: A request that sets one of these is sent unchanged, not translated to LNDL.
_LEFT_ALONE = {
    # These options report on or control the output tokens, which would be LNDL and not JSON.
    *("stream", "stop", "logprobs", "top_logprobs", "logit_bias", "prediction", "audio"),
    # These options offer tools, or keep the conversation on the server.
    *("functions", "web_search_options", "store", "previous_response_id", "conversation"),
    *("prompt", "background", "context_management"),
    # vLLM, llama.cpp and SGLang use these options to constrain or continue a reply.
    *("grammar", "json_schema", "structured_outputs", "regex", "ebnf", "continue_final_message"),
    *("guided_json", "guided_regex", "guided_choice", "guided_grammar", "stop_token_ids"),
}
Ending = Literal["answered", "refused", "fell_back", "failed"]


class NotTakenError(Exception):
    """The request can't be translated to LNDL, so it is sent unchanged. The message says why."""


class Job:
    """Answers one structured-output request through one or more LNDL requests.

    Send `request` and pass each response to `receive`, until `receive` returns the final response.

    The same responses always lead to the same requests, so a job can be replayed from files.
    """

    def __init__(self, url: str, body: Any, max_requests: int = MAX_REQUESTS) -> None:
        if (api := APIS.get(url.removeprefix("/v1"))) is None or not isinstance(body, dict):
            raise NotTakenError("another endpoint")
        try:
            self._wanted = _wanted(api, body)
        except (AttributeError, KeyError, TypeError, ValueError):
            # The server will say what is wrong.
            raise NotTakenError("a malformed request") from None
        self._api, self._body, self._max_requests = api, body, max_requests
        schema, description, _ = self._wanted
        # Allow one extra round, so the model is never told to finish now: it might then omit rows.
        policy = Policy.named(round_budget=max_requests + 1)
        is_new = isinstance(description, str) and description != schema.get("description")
        self._turn = Turn("", target=schema, policy=policy, system=description if is_new else None)
        self._meter, self._usage, self._rounds = Meter(), None, list[Json]()
        #: Why the job fell back to sending the original request, or None if it has not.
        self.fall_back_reason: str | None = None
        #: The code of the fault or cut that `request` asks the model to mend, if any.
        self.cause: str | None = None
        self.ending: Ending | None = None
        #: The body to send next.
        self.request = self._next_request()

    @property
    def spend(self) -> Spend:
        return self._meter.read()

    @property
    def fingerprint(self) -> str:
        """A hash of the request, without the LNDL prompt, whose wording varies between releases."""
        asked = json.dumps([self._body, self._rounds, bool(self.fall_back_reason)], default=str)
        return hashlib.sha256(asked.encode()).hexdigest()

    def receive(self, response: Json) -> Json | None:
        """Takes the body of a successful HTTP response. Returns None if the job goes on."""
        self._usage = _added(self._usage, response.get("usage"))
        self._meter.requests += 1
        if final := self._final(response):
            self._meter.stop()
            return final | {"usage": self._usage} if self._usage else final
        if not self.fall_back_reason:
            self.request = self._next_request()
        return None

    def fall_back(self, reason: str) -> None:
        self.fall_back_reason, self.request = reason, self._body

    def _final(self, response: Json) -> Json | None:
        try:
            reply = read_reply(response)
        except ValueError:  # a gateway may send an error with the status 200
            self.ending = "failed"
            return response or {"error": None}
        self._meter.add_usage(reply)
        if self.fall_back_reason:
            self.ending = "fell_back"
            return response
        if reply.refusal:
            self.ending = "refused"
            return self._api.refusal(self._body, response)
        if isinstance(self._api, ResponsesApi):
            reply = cut_at_cap(reply, self._body.get("max_output_tokens"))
        step = self._turn.receive_reply(reply)
        if isinstance(step, Success):
            self.ending = "answered"
            return self._answer(response, exact_numbers.exact_json(step.output))
        self.cause = self._turn.spend.repair_causes[-1] or "truncated"
        if not isinstance(step, Retry):
            self.fall_back(f"the model gave no usable LNDL ({self.cause})")
        elif self._meter.requests >= self._max_requests:
            self.fall_back(f"max_requests ({self._max_requests}) ran out")
        return None

    def _next_request(self) -> Json:
        self._turn.next_instruction()
        # The caller's own messages stand in for the turn's empty instruction.
        system, _, *rounds = self._turn.messages
        if not isinstance(self._api, ResponsesApi):
            rounds = [{"role": each["role"], "content": each["content"]} for each in rounds]
        self._rounds = rounds
        return self._api.request(self._body, system["content"], rounds)

    def _answer(self, response: Json, text: str) -> Json:
        seed = f"{response.get('id')} {response.get('created')} {self.fingerprint}"
        identity = f"call_{hashlib.sha256(seed.encode()).hexdigest()[:24]}"
        call = {"id": identity, "name": self._wanted.function} if self._wanted.function else None
        return self._api.answer(self._body, response, text, call)


def read_reply(response: Json) -> Reply:
    return Reply(**ReplyReader().read(response))


def _wanted(api: ChatApi, body: Json) -> Wanted:
    if (wanted := api.wanted(body)) is None:
        raise NotTakenError("no schema, or other tools")
    for name in body:
        if name in _LEFT_ALONE and (body[name] or body[name] == {}):
            raise NotTakenError(f"`{name}` is set")
    if (body.get("n") or 1) != 1 or "message.output_text.logprobs" in (body.get("include") or ()):
        raise NotTakenError("several choices, or logprobs")
    messages = api.messages(body)
    if not messages or not all(isinstance(each, dict) for each in messages):
        raise NotTakenError("a malformed request")
    if messages[-1].get("role") == "assistant":
        raise NotTakenError("the reply is begun already")
    if reason := _why_not_a_table(to_json(wanted.schema)):
        raise NotTakenError(reason)
    return wanted


@lru_cache(maxsize=256)
def _why_not_a_table(schema_text: bytes) -> str | None:
    """Returns why the schema doesn't suit an LNDL table, or None. Cached by the schema's text."""
    if not isinstance(schema := json.loads(schema_text), dict):
        return "a schema that can't be read"
    try:
        contract = contract_for(schema, (), DEFAULT)
    except (ValueError, TypeError, RecursionError):
        return "a schema that can't be read"
    is_table = holds_rows(contract.passes.target.shape) and not contract.prose_key
    return None if is_table else "no list of objects"


def _added(total: Any, usage: Any) -> Any:
    """Adds two `usage` objects count by count, whatever counts the provider gives."""
    if isinstance(total, dict) and isinstance(usage, dict):
        return {key: _added(total.get(key), usage.get(key)) for key in total | usage}
    if type(total) in (int, float) and type(usage) in (int, float):
        return total + usage
    return total if usage is None else usage
