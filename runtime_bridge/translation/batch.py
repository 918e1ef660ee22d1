"""Works out the next step for one request of a provider's batch, from its results so far.

Nothing is stored between runs. Each job is replayed from its first request, and the `custom_id` of
each request holds a hash of what it asks, so a result can be taken only for the request it answers.
"""

import hashlib
import json
from collections.abc import Callable, Sequence
from contextlib import suppress
from itertools import pairwise
from typing import Literal, NamedTuple

from ..spend import Meter, Spend
from .apis import Json
from .job import Job, NotTakenError, read_reply

#: Marks the ids that we make. The number is the version of their format.
ID_MARK = "-lndl1-"
#: A request that the server has answered with this many errors is given up.
MOST_FAILURES = 3


class Logged(NamedTuple):
    """A line of a result file."""

    result: Json
    #: The file's number among those given, and the line's number in it.
    position: tuple[int, int]
    place: str


class Progress(NamedTuple):
    state: Literal["done", "going on", "given up"]
    #: The next request to send if `state` is "going on", or else the result for the user.
    line: Json
    spend: Spend


def progress_of(
    request: Json, results_for: Callable[[str], Sequence[Logged]], max_requests: int
) -> Progress:
    """Replays a request's results to find its next step. Raises if one is repeated or misplaced."""
    own_id, meter, job = request["custom_id"], Meter(), None
    with suppress(NotTakenError):
        job = Job(request["url"], request["body"], max_requests)
    latest: Logged | None = None
    while True:
        sent = request if job is None else _inner_request(request, job)
        logged = results_for(sent["custom_id"])
        _check_order(latest, logged, job)
        body = _answer_in(logged[-1].result, job) if logged else None
        if body is None and job and not job.fall_back_reason and _is_rejected(logged):
            job.fall_back("the server rejected our request")  # it may exceed the context window
            continue
        if body is None:
            # A request that expired or was cancelled has no response, and is no reason to give up.
            if sum(bool(each.result.get("response")) for each in logged) < MOST_FAILURES:
                return Progress("going on", sent, meter.read())
            return Progress("given up", logged[-1].result | {"custom_id": own_id}, meter.read())
        meter.requests, is_whole = meter.requests + 1, True
        with suppress(ValueError):  # some responses, such as embeddings, hold no reply
            meter.add_usage(reply := read_reply(body))
            is_whole = not (reply.truncated or reply.refusal)
        latest = logged[-1]
        if (final := job.receive(body) if job else body) is not None:
            result = latest.result
            line = result | {"custom_id": own_id, "response": result["response"] | {"body": final}}
            is_done = is_whole or (job and job.ending == "answered")
            return Progress("done" if is_done else "given up", line, meter.read())


def _check_order(latest: Logged | None, logged: Sequence[Logged], job: Job | None) -> None:
    """Raises if a request's results (`logged`) are duplicates, or precede the result `latest`."""
    if latest and logged and logged[0].position < latest.position:
        raise ValueError(
            f"the result files are out of order: {logged[0].place} answers a request that "
            f"follows from {latest.place}. Give the oldest file first"
        )
    for earlier, later in pairwise(logged):
        is_copy = earlier.result.get("id") and earlier.result == later.result
        is_same = is_copy or earlier.position[0] == later.position[0]
        if is_same or _answer_in(earlier.result, job) is not None:
            raise ValueError(
                f"{later.place} repeats the custom_id {later.result['custom_id']!r} of "
                f"{earlier.place}. Give the oldest file first. If it was submitted twice, drop one"
            )


def _is_rejected(logged: Sequence[Logged]) -> bool:
    return any(_status(each.result) in ("400", "413", "422") for each in logged)


def _status(result: Json) -> str | None:
    return str(response.get("status_code", 200)) if (response := result.get("response")) else None


def _inner_request(request: Json, job: Job) -> Json:
    """Builds the job's next request. Its id is the user's plus a hash, within 64 characters."""
    digest = hashlib.sha256(json.dumps([request["custom_id"], job.fingerprint]).encode())
    identity = f"{request['custom_id'][:36]}{ID_MARK}{digest.hexdigest()[:20]}"
    return request | {"custom_id": identity, "body": job.request}


def _answer_in(result: Json, job: Job | None) -> Json | None:
    """The response's body, or None if the request failed."""
    if _status(result) != "200":
        return None
    if not isinstance(body := result["response"].get("body"), dict):
        raise ValueError(f"the result for {result['custom_id']!r} has no object as its `body`")
    try:
        return body if (read_reply(body) if job else not body.get("error")) else None
    except ValueError:
        return None
