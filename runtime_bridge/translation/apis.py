"""Where OpenAI's two APIs keep a request's schema and messages, and a response's answer."""

from typing import Any, NamedTuple

Json = dict[str, Any]
_FORMAT_FIELDS = ("response_format", "text", "tools", "tool_choice", "parallel_tool_calls")


class Wanted(NamedTuple):
    """The structured output that a request asks for."""

    schema: Any
    description: Any
    #: The function that takes the output as its arguments, or None if the output is message text.
    function: str | None


class ChatApi:
    def wanted(self, body: Json) -> Wanted | None:
        """Returns the one schema that the request asks for. None if it has none, or other tools."""
        form, tools, choice = self._format(body), body.get("tools"), body.get("tool_choice")
        if not tools:
            described = form.get("json_schema", form) if form.get("type") == "json_schema" else {}
            schema = described.get("schema")
            return Wanted(schema, described.get("description"), None) if schema else None
        if (
            len(tools) > 1
            or tools[0].get("type") != "function"
            or form.get("type", "text") != "text"
        ):
            return None
        function = tools[0].get("function", tools[0])
        is_named = isinstance(choice, dict) and choice.get("type") == "function"
        named = choice.get("function", choice).get("name") if is_named and choice else None
        if choice != "required" and named != function["name"]:
            return None
        return Wanted(function.get("parameters"), function.get("description"), function["name"])

    def _format(self, body: Json) -> Json:
        return body.get("response_format") or {}

    def messages(self, body: Json) -> Any:
        return body.get("messages")

    def request(self, body: Json, guidance: str, rounds: list[Json]) -> Json:
        """`body` with the guidance in place of its schema, and the rounds after its messages."""
        first, *rest = body["messages"]
        if first.get("role") not in ("system", "developer"):
            first, rest = {"role": "system", "content": guidance}, [first, *rest]
        elif isinstance(content := first.get("content"), list):  # keep to one system message
            first = first | {"content": [*content, {"type": "text", "text": guidance}]}
        else:
            first = first | {"content": _joined(content, guidance)}
        return _without_format(body) | {"messages": [first, *rest, *rounds]}

    def answer(self, body: Json, response: Json, text: str, call: Json | None) -> Json:
        """Rewrites `response` to hold `text`: as its content, or as the arguments of `call`."""
        choice = response["choices"][0]
        kept = {
            k: v for k, v in choice["message"].items() if k not in ("annotations", "tool_calls")
        }
        message = kept | {"content": None if call else text}
        if call:
            function = {"name": call["name"], "arguments": text}
            message["tool_calls"] = [{"id": call["id"], "type": "function", "function": function}]
        reason = "tool_calls" if call else "stop"
        return response | {"choices": [choice | {"message": message, "finish_reason": reason}]}

    def refusal(self, body: Json, response: Json) -> Json:
        """`response` without any LNDL that the model wrote before it was stopped."""
        choices = response.get("choices") or ()
        emptied = [each | {"message": each["message"] | {"content": None}} for each in choices]
        return response | {"choices": emptied}


class ResponsesApi(ChatApi):
    def _format(self, body: Json) -> Json:
        return (body.get("text") or {}).get("format") or {}

    def messages(self, body: Json) -> Any:
        given = body.get("input")
        return [{"role": "user", "content": given}] if isinstance(given, str) else given

    def request(self, body: Json, guidance: str, rounds: list[Json]) -> Json:
        style = {key: value for key, value in (body.get("text") or {}).items() if key != "format"}
        return _without_format(body) | {
            "instructions": _joined(body.get("instructions"), guidance),
            "input": [*self.messages(body), *rounds],
            **({"text": style} if style else {}),
        }

    def answer(self, body: Json, response: Json, text: str, call: Json | None) -> Json:
        if call:  # omit reasoning items: OpenAI rejects them without their original message
            fields = {"call_id": call["id"], "name": call["name"], "arguments": text}
            output = [{"type": "function_call", "status": "completed", **fields}]
        else:
            said = [item for item in response["output"] if item.get("type") == "message"][-1]
            content = [{"type": "output_text", "text": text, "annotations": []}]
            reasoning = [item for item in response["output"] if item.get("type") == "reasoning"]
            output = [*reasoning, said | {"content": content}]
        return _with_output(body, response, output)

    def refusal(self, body: Json, response: Json) -> Json:
        def without_text(item: Json) -> Json:
            parts = [part for part in item["content"] if part.get("type") != "output_text"]
            return item | {"content": parts}

        items = response.get("output") or ()
        output = [without_text(each) if each.get("type") == "message" else each for each in items]
        return _with_output(body, response, output)


#: The supported APIs, keyed by the request's URL path without its `/v1` prefix.
APIS = {"/chat/completions": ChatApi(), "/responses": ResponsesApi()}


def _without_format(body: Json) -> Json:
    return {key: value for key, value in body.items() if key not in _FORMAT_FIELDS}


def _joined(own: str | None, guidance: str) -> str:
    return f"{own}\n\n{guidance}" if own else guidance


def _with_output(body: Json, response: Json, output: list[Json]) -> Json:
    """Returns `response` with `output`, echoing the caller's settings instead of those we sent."""
    settings = {key: body[key] for key in _FORMAT_FIELDS if key in body}
    fields = {key: value for key, value in response.items() if key != "output_text"}
    return fields | settings | {"instructions": body.get("instructions"), "output": output}
