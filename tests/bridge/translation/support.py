"""A model that writes a long table under an output cap, in either of OpenAI's APIs."""

from pydantic import BaseModel

from tests.drafts.support import cutting
from tests.provider import completion, response


class Line(BaseModel):
    desc: str
    qty: int
    price: float


class Statement(BaseModel):
    lines: list[Line]
    total: int


def expected(listed):
    lines = [Line(desc=desc, qty=qty, price=price) for desc, qty, price in listed]
    return Statement(lines=lines, total=len(listed))


def capped(listed, most=8000):
    def answer(request):
        reply = cutting(listed, most)(request.get("messages") or request["input"])
        if "messages" in request:
            return completion(reply.text, reply.cut_reason or "stop") | {"created": 1}
        cut = {"status": "incomplete", "incomplete_details": {"reason": "max_output_tokens"}}
        body = response(reply.text, **(cut if reply.truncated else {}))
        body["output"][0] |= {"id": "msg_1", "status": "completed"}
        body["usage"] |= {"total_tokens": 13}
        return body | {"id": "resp_1", "created_at": 1, "model": "small"}

    return answer


def batch_request(name, text="Extract it."):
    described = {"name": "s", "schema": Statement.model_json_schema()}
    body = {"model": "m", "messages": [{"role": "user", "content": text}]}
    body["response_format"] = {"type": "json_schema", "json_schema": described}
    return {"custom_id": name, "method": "POST", "url": "/v1/chat/completions", "body": body}


def batch_result(request, body, status=200):
    response = {"status_code": status, "request_id": "r", "body": body}
    return {"custom_id": request["custom_id"], "response": response, "error": None}
