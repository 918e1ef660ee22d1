"""`with_lndl`: an OpenAI client that asks for tables in LNDL, and hands back ordinary responses.

It overrides the client's `request`, which every HTTP request goes through. One call may take
several requests. The SDK retries inside `request`, so a retry repeats only the one that failed.
The SDK still signs and routes each request, and raises its own errors.
"""

import hashlib
import inspect
import json
import logging
from collections.abc import Callable, Generator
from contextlib import closing, suppress
from typing import Any, Literal, TypeVar

from attrs import frozen
from openai import AsyncOpenAI, Omit, OpenAI

from ..spend import Spend
from ..translation.job import MAX_REQUESTS, Ending, Job, NotTakenError

Client = TypeVar("Client", bound=OpenAI | AsyncOpenAI)
_log = logging.getLogger("runtime_bridge.with_lndl")
_LEVELS = {"passed": logging.DEBUG, "falling_back": logging.WARNING}
#: The SDK's header for `with_raw_response` ("true") and `with_streaming_response` ("stream").
_RAW = "X-Stainless-Raw-Response"
_IDEMPOTENCY = "idempotency-key"
_OF_THE_OLD_BODY = ("content-length", "content-encoding", "transfer-encoding")


@frozen
class JobEvent:
    """What `with_lndl` did with a request. `reason` never holds the request's or reply's text."""

    kind: Literal["passed", "asking_again", "falling_back"] | Ending
    reason: str | None
    #: The job's requests and tokens so far.
    spend: Spend


def with_lndl(
    client: Client,
    *,
    max_requests: int = MAX_REQUESTS,
    on_event: Callable[[JobEvent], object] | None = None,
) -> Client:
    """Returns a copy of `client` that asks the model for tabular structured output in LNDL.

    If `max_requests` requests give no answer, it falls back to the original, unchanged request.
    """
    if not isinstance(client, OpenAI | AsyncOpenAI):
        raise TypeError(f"with_lndl takes an OpenAI client, not {type(client).__name__}")
    if type(max_requests) is not int or max_requests < 1:
        raise ValueError(f"max_requests must be a whole number from 1, not {max_requests!r}")
    if on_event and (inspect.iscoroutinefunction(on_event) or not callable(on_event)):
        raise TypeError("on_event must be a plain function, also for an async client")
    base = getattr(client, "_lndl_base", type(client))
    request = _async_request if isinstance(client, AsyncOpenAI) else _request
    # The settings are on the class, since `with_options` makes a new object of the same class.
    settings = {
        "_lndl_base": base,
        "_lndl_most": max_requests,
        "_lndl_hooks": [on_event] * bool(on_event),
    }
    twin: Any = client.copy()
    twin.__class__ = type(base.__name__, (base,), settings | {"request": request})
    return twin  # type: ignore[no-any-return]


def _request(client: Any, cast_to: Any, options: Any, **how: Any) -> Any:
    send = client._lndl_base.request
    if (job := _job(client, options, how)) is None:
        return send(client, cast_to, options, **how)
    step = next(steps := _steps(client, job, options))
    with closing(steps):
        while not isinstance(step, dict):
            step = steps.send(send(client, object, step).http_response)
    return client._process_response(cast_to=cast_to, **step)


async def _async_request(client: Any, cast_to: Any, options: Any, **how: Any) -> Any:
    send = client._lndl_base.request
    if (job := _job(client, options, how)) is None:
        return await send(client, cast_to, options, **how)
    step = next(steps := _steps(client, job, options))
    with closing(steps):
        while not isinstance(step, dict):
            step = steps.send((await send(client, object, step)).http_response)
    return await client._process_response(cast_to=cast_to, **step)


def _job(client: Any, options: Any, how: dict[str, Any]) -> Job | None:
    body = options.json_data
    if isinstance(body, dict) and options.extra_json:
        body = {k: v for k, v in {**body, **options.extra_json}.items() if not isinstance(v, Omit)}
    try:
        if how.get("stream") or (options.headers or {}).get(_RAW) == "stream":
            raise NotTakenError("a stream")
        return Job(options.url, body, client._lndl_most)
    except NotTakenError as why:
        _tell(client, JobEvent("passed", str(why), Spend()))
        return None


def _steps(client: Any, job: Job, options: Any) -> Generator[Any, Any, None]:
    """Yields each request's options, and is sent its HTTP response.

    The last thing yielded is a dict: the arguments from which the SDK builds the caller's result.
    """
    final = None
    while final is None:
        body = None
        try:
            http = yield _inner_options(client, job, options)
            with suppress(ValueError):
                body = http.json()
        finally:  # also reached after an HTTP error, a timeout or a cancel
            if not isinstance(body, dict):
                _tell(client, JobEvent("failed", None, job.spend))
        if not isinstance(body, dict):
            break  # let the SDK handle a body that is not a JSON object
        final = job.receive(body)
        kind = job.ending or ("falling_back" if job.fall_back_reason else "asking_again")
        reason = job.fall_back_reason or (None if job.ending else job.cause)
        _tell(client, JobEvent(kind, reason, job.spend))
    if not (options.headers or {}).get(_RAW):
        del http.request.headers[_RAW]
    if final is not None:
        headers = [(k, v) for k, v in http.headers.multi_items() if k not in _OF_THE_OLD_BODY]
        content, last = json.dumps(final).encode(), http
        http = type(last)(last.status_code, headers=headers, content=content, request=last.request)
        with suppress(RuntimeError):  # a mock transport's response has no `elapsed`
            http.elapsed = last.elapsed
    yield {"options": options, "response": http, "stream": False, "stream_cls": None}


def _inner_options(client: Any, job: Job, options: Any) -> Any:
    headers = {**(options.headers or {}), _RAW: "true"}
    if job.fall_back_reason:
        return options.model_copy(update={"headers": headers})
    for name, key in {**client.default_headers, **headers}.items():
        if name.lower() == _IDEMPOTENCY and isinstance(key, str):
            # Give each request its own idempotency key, or a server would replay its first answer.
            headers[name] = hashlib.sha256(f"{key} {job.fingerprint}".encode()).hexdigest()
    changes = {"json_data": job.request, "extra_json": None, "idempotency_key": None}
    return options.model_copy(update=changes | {"headers": headers})


def _tell(client: Any, event: JobEvent) -> None:
    level = _LEVELS.get(event.kind, logging.INFO)
    _log.log(level, "%s: %s; %s", event.kind, event.reason or "done", event.spend)
    for hook in client._lndl_hooks:
        try:
            hook(event)
        except Exception:  # an observer's fault must not lose an answer that was paid for
            _log.exception("on_event failed")
