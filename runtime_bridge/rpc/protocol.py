"""JSON-RPC 2.0, a message a line."""

import json
import math
from collections.abc import Callable, Mapping
from typing import Any, BinaryIO

from pydantic import ValidationError

from lndl_compiler.internal import bounded_lines, exact_json, unrounded

Methods = Mapping[str, Callable[..., Any]]

_PARSE_ERROR = -32700
_INVALID_REQUEST = -32600
_NO_SUCH_METHOD = -32601
_INVALID_PARAMS = -32602
_INTERNAL_ERROR = -32603
_OUT_OF_ORDER = -32000
_ENCODER = json.JSONEncoder(allow_nan=False)


def serve(source: BinaryIO, sink: BinaryIO, methods: Methods, max_bytes: int) -> None:
    for _, line in bounded_lines(source, max_bytes):
        if line is None:
            response = _error(None, _INVALID_REQUEST, f"the message is over {max_bytes:,} bytes")
        else:
            response = _answer_line(line, methods)
        if response:
            sink.write(response.encode() + b"\n")
            sink.flush()


def _finite(text: str) -> float:
    if not math.isfinite(float(text)):
        raise ValueError(f"{text[:40]} is not a finite number")
    return unrounded(text)


def _answer_line(line: bytes, methods: Methods) -> str:
    try:
        message = json.loads(line.decode("utf-8-sig"), parse_float=_finite, parse_constant=_finite)
    except (ValueError, RecursionError) as failure:
        return _error(None, _PARSE_ERROR, f"the line is not JSON in UTF-8: {failure}")
    if not (isinstance(message, list) and message):
        return _answer(message, methods)
    responses = [response for each in message if (response := _answer(each, methods))]
    return f"[{', '.join(responses)}]" if responses else ""


def _answer(request: Any, methods: Methods) -> str:
    """The response, or "" for a notification."""
    if not isinstance(request, dict) or isinstance(request.get("id"), bool | list | dict):
        return _error(None, _INVALID_REQUEST, "a request is an object, with a string or number id")
    if request.get("jsonrpc") != "2.0" or not isinstance(request.get("method"), str):
        message = 'a request has "jsonrpc": "2.0" and a "method"'
        return _error(request.get("id"), _INVALID_REQUEST, message)
    if "id" not in request:
        return ""  # no method has an effect, so there is nothing to do
    identity, name, params = request["id"], request["method"], request.get("params", {})
    if name not in methods:
        message = f"there is no method {name[:80]!r}; the methods are {', '.join(methods)}"
        return _error(identity, _NO_SUCH_METHOD, message)
    if not isinstance(params, dict):
        return _error(identity, _INVALID_PARAMS, "params are given by name, in an object")
    try:
        result = methods[name](**params)
        return exact_json({"jsonrpc": "2.0", "id": identity, "result": result}, _ENCODER.encode)
    except ValidationError as failure:
        problems = (f"{'.'.join(map(str, e['loc']))}: {e['msg']}" for e in failure.errors()[:10])
        return _error(identity, _INVALID_PARAMS, "; ".join(problems))
    except RecursionError:
        return _error(identity, _INVALID_PARAMS, "the params are nested too deeply")
    except (ValueError, TypeError) as failure:
        return _error(identity, _INVALID_PARAMS, str(failure))
    except RuntimeError as failure:
        return _error(identity, _OUT_OF_ORDER, str(failure))
    except Exception as failure:  # the server outlives any one message
        return _error(identity, _INTERNAL_ERROR, f"{type(failure).__name__}: {failure}")


def _error(identity: Any, code: int, message: str) -> str:
    error = {"code": code, "message": message}
    return exact_json({"jsonrpc": "2.0", "id": identity, "error": error})
