"""What `with_lndl` adds to a request that passes through, over the SDK's time with no network.

python -m tests.benchmarks.with_lndl
"""

import statistics
import time

import httpx2
from openai import OpenAI
from pydantic import BaseModel

from runtime_bridge.adapters.openai import with_lndl
from tests.provider import completion


class Person(BaseModel):
    name: str
    age: int
    tags: list[str]


def seconds(client, options):
    messages, started = [{"role": "user", "content": "Ada is 36. " * 200}], time.process_time()
    for _ in range(20):
        client.chat.completions.create(model="m", messages=messages, **options)
    return time.process_time() - started


def main():
    transport = httpx2.MockTransport(lambda _: httpx2.Response(200, json=completion("{}")))
    client = OpenAI(api_key="none", http_client=httpx2.Client(transport=transport))
    wrapped, described = with_lndl(client), {"name": "p", "schema": Person.model_json_schema()}
    record = {"response_format": {"type": "json_schema", "json_schema": described}}
    for name, options in {"plain text": {}, "a small record": record}.items():
        ratios = [seconds(wrapped, options) / seconds(client, options) for _ in range(100)]
        print(f"{name}: {statistics.median(ratios):.3f}× the SDK's time")


if __name__ == "__main__":
    main()
