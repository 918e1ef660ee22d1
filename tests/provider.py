"""A model provider on loopback, which speaks OpenAI's and Anthropic's shapes from a script."""

import json
from http.server import BaseHTTPRequestHandler, HTTPServer
from threading import Thread


def completion(text, reason="stop", **message):
    choice = {"index": 0, "message": {"role": "assistant", "content": text, **message}}
    usage = {"prompt_tokens": 10, "completion_tokens": 3}
    return {"choices": [choice | {"finish_reason": reason}], "usage": usage}


def message(text, reason="end_turn", blocks=(), **fields):
    content = [*blocks, *([{"type": "text", "text": text}] if text else [])]
    usage = {"input_tokens": 4, "cache_read_input_tokens": 6, "output_tokens": 3}
    return {"type": "message", "content": content, "stop_reason": reason, "usage": usage, **fields}


def tool_call(name, arguments):
    return {"id": "x", "type": "function", "function": {"name": name, "arguments": arguments}}


class Provider(HTTPServer):
    """Each entry of `script` is a reply's text, a whole body, or an HTTP status to fail with."""

    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.script, self.requests, self.keys = [], [], []
        Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()

    def __exit__(self, *failure):
        self.shutdown()
        super().__exit__(*failure)


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        self.server.requests.append(
            json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        )
        self.server.keys.append(self.headers["Authorization"])
        status, body = 200, self.server.script.pop(0)
        if isinstance(body, int):
            status, body = body, {"error": {"message": f"refused {self.server.keys[-1]}"}}
        elif isinstance(body, str):
            body = message(body) if self.path.endswith("/messages") else completion(body)
        self.send_response(status)
        self.send_header("Content-Type", "application/json")
        self.end_headers()
        self.wfile.write(json.dumps(body).encode())

    def log_message(self, *arguments):
        pass
