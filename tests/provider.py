"""A provider on loopback, which speaks OpenAI's, Anthropic's and Gemini's shapes from a script."""

import json
import select
from http.server import BaseHTTPRequestHandler, HTTPServer
from threading import Event, Thread


def completion(text, reason="stop", **message):
    choice = {"index": 0, "message": {"role": "assistant", "content": text, **message}}
    usage = {"prompt_tokens": 10, "completion_tokens": 3, "total_tokens": 13}
    body = {"id": "1", "object": "chat.completion", "model": "small", "usage": usage}
    return body | {"choices": [choice | {"finish_reason": reason}]}


def message(text, reason="end_turn", blocks=(), **fields):
    content = [*blocks, *([{"type": "text", "text": text}] if text else [])]
    usage = {"input_tokens": 4, "cache_read_input_tokens": 6, "output_tokens": 3}
    return {"type": "message", "content": content, "stop_reason": reason, "usage": usage, **fields}


def response(text, status="completed", items=(), **fields):
    """A body of OpenAI's Responses API."""
    content = [{"type": "output_text", "text": text, "annotations": []}]
    said = [{"type": "message", "role": "assistant", "content": content}] if text else []
    usage = {"input_tokens": 10, "output_tokens": 3}
    body = {"object": "response", "status": status, "output": [*items, *said], "usage": usage}
    return body | fields


def candidates(text, reason="STOP"):
    candidate = {"content": {"role": "model", "parts": [{"text": text}]}, "finishReason": reason}
    usage = {"promptTokenCount": 10, "candidatesTokenCount": 3}
    return {"candidates": [candidate], "usageMetadata": usage}


def tool_call(name, arguments):
    return {"id": "x", "type": "function", "function": {"name": name, "arguments": arguments}}


def pieces(text):
    return [text[at : at + 5] for at in range(0, len(text or ""), 5)]


def events_of(body):
    """The events in which a provider streams `body`."""
    if "choices" in body:
        yield from _completion_events(body["choices"][0])
        yield {"choices": [], "usage": body["usage"]}
    elif "output" in body:
        for index, item in enumerate(body["output"]):
            opening = item | {"content": []}
            yield {"type": "response.output_item.added", "output_index": index, "item": opening}
            for place, block in enumerate(item.get("content", ())):
                event = {"type": f"response.{block['type']}.delta", "output_index": index}
                event |= {"content_index": place, "item_id": item.get("id")}
                yield from (event | {"delta": piece} for piece in pieces(block.get("text")))
        yield {"type": f"response.{body['status']}", "response": body}
    else:
        yield from _message_events(body)


def _completion_events(choice):
    said = choice["message"]
    deltas = [{key: piece} for key in ("content", "refusal") for piece in pieces(said.get(key))]
    for index, call in enumerate(said.get("tool_calls", ())):
        parts = [{"name": call["function"]["name"]}]
        parts += [{"arguments": piece} for piece in pieces(call["function"]["arguments"])]
        deltas += [{"tool_calls": [{"index": index, "function": part}]} for part in parts]
    yield from ({"choices": [{"index": 0, "delta": delta}]} for delta in deltas)
    yield {"choices": [{"index": 0, "delta": {}, "finish_reason": choice["finish_reason"]}]}


def _message_events(body):
    opening = {"content": [], "stop_reason": None, "usage": body["usage"] | {"output_tokens": 1}}
    yield {"type": "message_start", "message": body | opening}
    for index, block in enumerate(body["content"]):
        if block["type"] == "tool_use":
            key, kind, whole = "partial_json", "input_json_delta", json.dumps(block["input"])
            empty = {"input": {}}
        else:
            key = block["type"]
            kind, whole, empty = f"{key}_delta", block[key], {key: ""}
        yield {"type": "content_block_start", "index": index, "content_block": block | empty}
        for piece in pieces(whole):
            yield {
                "type": "content_block_delta",
                "index": index,
                "delta": {"type": kind, key: piece},
            }
        yield {"type": "content_block_stop", "index": index}
    delta = {key: body.get(key) for key in ("stop_reason", "stop_details")}
    usage = {"output_tokens": body["usage"]["output_tokens"]}
    yield {"type": "message_delta", "delta": delta, "usage": usage}
    yield {"type": "message_stop"}


#: Among a stream's events: wait here until the client hangs up, and set `Provider.hung_up`.
WAIT = object()
_SHAPES = {"/messages": message, "/responses": response, ":generateContent": candidates}
_SHAPES |= {"/invoke": message, ":rawPredict": message}  # Anthropic's, on Bedrock and Vertex


class Provider(HTTPServer):
    """Each entry of `script` is a reply's text, a body, a list of events, an HTTP status, or a
    function that makes one of those from the request."""

    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.script, self.requests, self.keys, self.hung_up = [], [], [], Event()
        self.sent = []
        Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()

    def __exit__(self, *failure):
        self.shutdown()
        super().__exit__(*failure)


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        request = json.loads(raw := self.rfile.read(int(self.headers["Content-Length"])))
        self.server.requests.append(request)
        self.server.sent.append((self.path, self.headers, raw))
        self.server.keys.append(self.headers["Authorization"])
        status, body = 200, self.server.script.pop(0)
        body = body(request) if callable(body) else body
        if isinstance(body, int):
            status, body = body, {"error": {"message": f"refused {self.server.keys[-1]}"}}
        elif isinstance(body, str):
            shapes = (shape for end, shape in _SHAPES.items() if self.path.endswith(end))
            body = next(shapes, completion)(body)
        streams = status == 200 and request.get("stream")
        self.send_response(status)
        self.send_header("Content-Type", "text/event-stream" if streams else "application/json")
        self.send_header("Retry-After-Ms", "1")
        self.end_headers()
        if streams:
            self._stream(body if isinstance(body, list) else events_of(body))
        else:
            self.wfile.write(json.dumps(body).encode())

    def _stream(self, events):
        try:
            for event in events:
                if event is not WAIT:
                    name = f"event: {event['type']}\n" if "type" in event else ""
                    self.wfile.write(f"{name}data: {json.dumps(event)}\n\n".encode())
                elif select.select([self.connection], [], [], 10)[0]:
                    raise ConnectionError
        except ConnectionError:
            self.server.hung_up.set()

    def log_message(self, *arguments):
        pass
