"""Writes the files beside this one with the tools themselves, against a server on loopback.

    PYTHONPATH=. python tests/logs/tools/make.py PATH_TO_PROMPTFOO

It needs inspect-ai, langfuse, langchain-openai, langsmith and
opentelemetry-instrumentation-openai-v2. Each tool asks for the three `REPLIES`.
"""

import json
import os
import shutil
import subprocess
import sys
import tempfile
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from threading import Thread

from tests.provider import completion, events_of

HERE = Path(__file__).parent.resolve()
#: The cut one looks whole, so only its finish reason shows it.
REPLIES = {
    "good": ("OUT{n: 1}", "stop"),
    "bad": ("OUT{n: x}", "stop"),
    "cut": ("OUT{n: 3}", "length"),
}
# With its telemetry off, promptfoo still reports that it is off. This lets nothing out.
ONLY_LOOPBACK = """
const net = require("net"), connect = net.Socket.prototype.connect;
net.Socket.prototype.connect = function (...given) {
  const { host } = Array.isArray(given[0]) ? given[0][0] : given[0];
  if (host !== "127.0.0.1") throw new Error("only loopback");
  return connect.apply(this, given);
};
"""


class Server(BaseHTTPRequestHandler):
    def do_POST(self):
        asked = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        body = completion(*REPLIES[asked["messages"][-1]["content"].split()[-1]]) | {"created": 1}
        self.send_response(200)
        self.send_header(
            "Content-Type", "text/event-stream" if asked.get("stream") else "application/json"
        )
        self.end_headers()
        events = (f"data: {json.dumps(event)}\n\n" for event in events_of(body))
        self.wfile.write(("".join(events) if asked.get("stream") else json.dumps(body)).encode())

    def log_message(self, *arguments):
        pass


def asked(name):
    return [{"role": "user", "content": f"Answer as in OUT{{n: 0}}, and be {name}"}]


def inspect():
    from inspect_ai import Task, eval
    from inspect_ai.dataset import Sample

    samples = [Sample(asked(name)[0]["content"], target='{"n": 1}', id=name) for name in REPLIES]
    for kind in ("eval", "json"):
        options = {"log_dir": kind, "log_format": kind, "display": "none", "max_samples": 1}
        (log,) = eval(
            Task(samples), model="openai/small", model_args={"responses_api": False}, **options
        )
        shutil.copy(log.location, HERE / f"inspect.{kind}")


def promptfoo():
    config = {
        "prompts": ["Answer as in OUT{n: 0}, and be {{name}}"],
        "providers": ["openai:chat:small"],
        "tests": [{"vars": {"name": name}} for name in REPLIES],
    }
    Path("promptfooconfig.json").write_text(json.dumps(config))
    Path("guard.cjs").write_text(ONLY_LOOPBACK)
    off = {f"PROMPTFOO_DISABLE_{each}": "1" for each in ("TELEMETRY", "UPDATE", "SHARING")}
    off |= {"NODE_OPTIONS": "--require ./guard.cjs", "PROMPTFOO_CONFIG_DIR": "config"}
    for name in ("promptfoo.json", "promptfoo.jsonl"):
        command = [sys.argv[2], "eval", "--no-cache", "-j", "1", "-o", name]
        subprocess.run(command, env=os.environ | off, check=True)
        shutil.copy(name, HERE)


def tracing():
    from opentelemetry.sdk.trace import TracerProvider
    from opentelemetry.sdk.trace.export.in_memory_span_exporter import InMemorySpanExporter

    return TracerProvider(), InMemorySpanExporter()


def opentelemetry():
    from google.protobuf.json_format import MessageToDict
    from openai import OpenAI
    from opentelemetry.exporter.otlp.proto.common.trace_encoder import encode_spans
    from opentelemetry.instrumentation.openai_v2 import OpenAIInstrumentor
    from opentelemetry.sdk.trace.export import SimpleSpanProcessor

    os.environ["OTEL_SEMCONV_STABILITY_OPT_IN"] = "gen_ai_latest_experimental"
    os.environ["OTEL_INSTRUMENTATION_GENAI_CAPTURE_MESSAGE_CONTENT"] = "span_only"
    provider, spans = tracing()
    provider.add_span_processor(SimpleSpanProcessor(spans))
    OpenAIInstrumentor().instrument(tracer_provider=provider)
    with provider.get_tracer("app").start_as_current_span("job"):
        for name in REPLIES:
            OpenAI().chat.completions.create(model="small", messages=asked(name))
    request = MessageToDict(encode_spans(spans.get_finished_spans()), use_integers_for_enums=True)
    (HERE / "otlp.jsonl").write_text(json.dumps(request) + "\n")


def langfuse():
    """Its exports come from its server. These are its SDK's spans, as its API's observations."""
    from langfuse import Langfuse
    from langfuse.api import ObservationV2
    from langfuse.openai import OpenAI

    provider, spans = tracing()
    keys = {"public_key": "none", "secret_key": "none", "base_url": os.environ["OPENAI_BASE_URL"]}
    client = Langfuse(tracer_provider=provider, span_exporter=spans, **keys)
    with client.start_as_current_observation(name="job", output="OUT{n: 9}"):
        for name in REPLIES:
            list(OpenAI().chat.completions.create(model="small", messages=asked(name), stream=True))
    client.flush()
    observations = []
    for span in spans.get_finished_spans():
        given = {k.removeprefix("langfuse.observation."): v for k, v in span.attributes.items()}
        observation = ObservationV2.model_construct(
            id=f"{span.context.span_id:x}",
            trace_id=f"{span.context.trace_id:x}",
            name=span.name,
            type=given["type"].upper(),
            input=given.get("input"),
            output=given.get("output"),
            metadata={k[9:]: v for k, v in given.items() if k.startswith("metadata.")},
        )
        observations.append(observation.dict(by_alias=True))
    (HERE / "langfuse.json").write_text(json.dumps({"data": observations, "meta": {}}, indent=1))


def langsmith():
    from unittest.mock import MagicMock

    from langchain_core.tracers import LangChainTracer
    from langchain_openai import ChatOpenAI
    from langsmith import tracing_context
    from langsmith._internal._serde import dumps_json
    from langsmith.wrappers import wrap_openai
    from openai import OpenAI

    client = MagicMock()  # it keeps the runs that the service would be sent
    chain = asked | ChatOpenAI(model="small")
    for name in ("good", "cut"):
        chain.invoke(name, {"callbacks": [LangChainTracer(client=client)]})
    with tracing_context(enabled=True, client=client):
        wrap_openai(OpenAI()).chat.completions.create(model="small", messages=asked("bad"))
    runs = {}
    for each in client.create_run.call_args_list + client.update_run.call_args_list:
        given = {key: value for key, value in each.kwargs.items() if value is not None}
        runs.setdefault(str(given.pop("run_id", given.get("id"))), {}).update(given)
    for run in runs.values():
        run["extra"].pop("runtime", None)
    (HERE / "langsmith.jsonl").write_bytes(b"".join(dumps_json(r) + b"\n" for r in runs.values()))


if __name__ == "__main__" and sys.argv[2:]:
    globals()[sys.argv[1]]()
elif __name__ == "__main__":
    server = ThreadingHTTPServer(("127.0.0.1", 0), Server)
    Thread(target=server.serve_forever, daemon=True).start()
    settings = {
        "OPENAI_BASE_URL": f"http://127.0.0.1:{server.server_port}",
        "OPENAI_API_KEY": "none",
    }
    settings["PYTHONPATH"] = os.getcwd()
    for tool in (inspect, promptfoo, opentelemetry, langfuse, langsmith):
        with tempfile.TemporaryDirectory() as folder:  # some patch the SDK, so each has a process
            command = [sys.executable, HERE / "make.py", tool.__name__, sys.argv[1]]
            subprocess.run(command, cwd=folder, env=os.environ | settings)
