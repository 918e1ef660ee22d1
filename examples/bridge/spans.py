"""Makes an OpenTelemetry span of each request and call. It needs `opentelemetry-sdk`.

The replies are model-written and replayed, so this runs offline.
"""

from opentelemetry.sdk.trace import TracerProvider
from opentelemetry.sdk.trace.export import SimpleSpanProcessor
from opentelemetry.sdk.trace.export.in_memory_span_exporter import InMemorySpanExporter

from runtime_bridge import Reply, run

exporter, provider = InMemorySpanExporter(), TracerProvider()
provider.add_span_processor(SimpleSpanProcessor(exporter))
tracer = provider.get_tracer("shop")


def record(event):
    if event.kind == "reply":
        name, attributes = "chat", {"gen_ai.usage.output_tokens": event.reply.output_tokens or 0}
    elif event.kind == "result":
        name, attributes = f"execute_tool {event.call.function}", {"failed": bool(event.error)}
    else:
        return
    tracer.start_span(name, attributes=attributes, start_time=int(event.started * 1e9)).end()


def stock(item: str) -> int:
    """How many of an item are in stock."""
    return {"lamp": 7, "desk": 2}.get(item, 0)


replies = iter(
    [
        Reply('<lact s>stock(item="lamp")</lact>', output_tokens=12),
        Reply('OUT{answer:"Seven."}', output_tokens=6),
    ]
)
with tracer.start_as_current_span("turn"):
    run("How many lamps?", chat=lambda messages: next(replies), tools=[stock], on_event=record)

for span in exporter.get_finished_spans():
    milliseconds = (span.end_time - span.start_time) / 1e6
    print(
        f"{'  ' if span.parent else ''}{span.name} ({milliseconds:.1f} ms)", dict(span.attributes)
    )
