from openai import OpenAI
from pydantic import BaseModel

from runtime_bridge.adapters.openai import with_lndl


class Line(BaseModel):
    desc: str
    qty: int


class Order(BaseModel):
    lines: list[Line]


client = with_lndl(OpenAI())  # or AsyncOpenAI, or AzureOpenAI
messages = [{"role": "user", "content": "Extract the order: 2 lamps and a desk."}]
response = client.chat.completions.parse(model="gpt-5", messages=messages, response_format=Order)
print(response.choices[0].message.parsed)
