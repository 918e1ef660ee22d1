"""The table of providers, which the log reader and every adapter use.

Each entry follows its SDK's own types. To add a provider, add it to `PROVIDERS`, and its finish
reasons for a complete reply to `FINISHED`. To add an evaluation or tracing tool, extend `TOOLS`.
"""

from typing import NamedTuple


class Usage(NamedTuple):
    """The dotted paths of each token count in a response. Counts at several paths are added up.

    `input_tokens` includes what was cached, and `output_tokens` includes reasoning.
    """

    input_tokens: tuple[str, ...] = ()
    output_tokens: tuple[str, ...] = ()
    cached_tokens: tuple[str, ...] = ()
    cache_write_tokens: tuple[str, ...] = ()
    reasoning_tokens: tuple[str, ...] = ()


class Provider(NamedTuple):
    #: The path, within one choice, of the reply's text or its content blocks.
    content: str
    #: The key of the list of choices. If None, the response itself is the only choice.
    choices: str | None = None
    #: The keys that hold the finish reason.
    reasons: tuple[str, ...] = ()
    #: The paths, within one choice, of native tool calls that are stored outside the content.
    calls: tuple[str, ...] = ()
    usage: Usage = Usage()

    @property
    def key(self) -> str:
        """The response's top-level key that leads to the reply."""
        return self.choices or self.content.partition(".")[0]


_OPENAI_USAGE = Usage(
    ("usage.prompt_tokens",),
    ("usage.completion_tokens",),
    ("usage.prompt_tokens_details.cached_tokens",),
    ("usage.prompt_tokens_details.cache_write_tokens",),
    ("usage.completion_tokens_details.reasoning_tokens",),
)
_OLLAMA_USAGE = Usage(("prompt_eval_count",), ("eval_count",))


def _gemini(*names: str) -> tuple[str, ...]:
    """Returns the paths of token counts, in both the SDK's snake case and REST's camel case."""
    camel = (name[0] + name.title().replace("_", "")[1:] for name in names)
    return (
        *(f"usage_metadata.{name}_token_count" for name in names),
        *(f"usageMetadata.{name}TokenCount" for name in camel),
    )


#: A response is matched against the providers in this order.
PROVIDERS = {
    "plain": Provider("text"),
    "openai-chat": Provider(
        "message.content",
        choices="choices",
        reasons=("finish_reason", "native_finish_reason"),
        calls=("message.tool_calls", "message.function_call"),
        usage=_OPENAI_USAGE,
    ),
    "anthropic": Provider(
        "content",
        reasons=("stop_reason",),
        usage=Usage(
            (
                "usage.input_tokens",
                "usage.cache_read_input_tokens",
                "usage.cache_creation_input_tokens",
            ),
            ("usage.output_tokens",),
            ("usage.cache_read_input_tokens",),
            ("usage.cache_creation_input_tokens",),
            ("usage.output_tokens_details.thinking_tokens",),
        ),
    ),
    "openai-completions": Provider(
        "text", choices="choices", reasons=("finish_reason",), usage=_OPENAI_USAGE
    ),
    "openai-responses": Provider(
        "output",
        reasons=("incomplete_details", "status"),
        usage=Usage(
            ("usage.input_tokens",),
            ("usage.output_tokens",),
            ("usage.input_tokens_details.cached_tokens",),
            ("usage.input_tokens_details.cache_write_tokens",),
            ("usage.output_tokens_details.reasoning_tokens",),
        ),
    ),
    "gemini": Provider(
        "content.parts",
        choices="candidates",
        reasons=("finish_reason", "finishReason"),
        usage=Usage(
            _gemini("prompt", "tool_use_prompt"),
            _gemini("candidates", "thoughts"),
            _gemini("cached_content"),
            reasoning_tokens=_gemini("thoughts"),
        ),
    ),
    "google-adk": Provider("content.parts", reasons=("finish_reason", "finishReason")),
    "bedrock-converse": Provider(
        "output.message.content",
        reasons=("stopReason",),
        usage=Usage(
            ("usage.inputTokens", "usage.cacheReadInputTokens", "usage.cacheWriteInputTokens"),
            ("usage.outputTokens",),
            ("usage.cacheReadInputTokens",),
            ("usage.cacheWriteInputTokens",),
        ),
    ),
    "llama-cpp": Provider("content", reasons=("stop_type",)),
    "ollama-chat": Provider(
        "message.content",
        reasons=("done_reason",),
        calls=("message.tool_calls",),
        usage=_OLLAMA_USAGE,
    ),
    "ollama-generate": Provider("response", reasons=("done_reason",), usage=_OLLAMA_USAGE),
    "langchain-chat": Provider("message.kwargs.content", choices="generations"),
    "langchain": Provider("text", choices="generations"),
    "opentelemetry": Provider(
        "parts", choices="gen_ai.output.messages", reasons=("gen_ai.response.finish_reasons",)
    ),
}
#: Every key that may hold a finish reason, in the order of `PROVIDERS`.
REASON_KEYS = tuple(dict.fromkeys(key for each in PROVIDERS.values() for key in each.reasons))


class Tool(NamedTuple):
    """An evaluation or tracing tool, whose log has an entry for each sample, run or span."""

    #: The keys that every entry has.
    marks: tuple[str, ...]
    #: The dotted paths at which a log lists its entries. `*` stands for each item of a list.
    lists: tuple[str, ...]
    #: The paths, within an entry, of the reply (or the whole API response) and the input messages.
    reply: str
    messages: str | None = None
    #: The path of the field that gives an entry's type, and the types that are model calls.
    kind: str | None = None
    models: tuple[str, ...] = ()
    #: The entry types that aren't model calls. If set, an unlisted type is from another log format.
    others: tuple[str, ...] = ()
    #: The paths of data that an export may store as JSON text.
    stored: tuple[str, ...] = ()
    #: The paths of an entry's error message. A failed entry's output is not used as the answer.
    errors: tuple[str, ...] = ()
    #: The path of a status. If set, an entry has failed only if that is one of `FAILED_STATUSES`.
    status: str | None = None
    #: The placeholders, such as "unknown", that the tool logs if a reply has no finish reason.
    no_reasons: frozenset[str] = frozenset()


_LANGFUSE = Tool(
    ("traceId", "type"),
    ("data.*", "observations.*"),
    "output",
    "input",
    kind="type",
    models=("GENERATION",),
    others=(
        *("SPAN", "EVENT", "AGENT", "TOOL", "CHAIN"),
        *("RETRIEVER", "EVALUATOR", "EMBEDDING", "GUARDRAIL"),
    ),
    stored=("input", "output", "metadata"),
    errors=("statusMessage", "status_message"),
    status="level",
)
TOOLS = {
    "inspect": Tool(
        ("id", "epoch", "input", "target", "output"),
        ("samples.*",),
        "output",
        errors=("error.message", "error"),
        no_reasons=frozenset({"unknown"}),
    ),
    "promptfoo": Tool(("promptIdx", "testIdx"), ("results.results.*",), "response.output"),
    "langfuse": _LANGFUSE,
    "langfuse-sdk": _LANGFUSE._replace(marks=("trace_id", "type")),
    "langsmith": Tool(
        ("run_type", "inputs"),
        ("runs.*", "child_runs.*"),
        "outputs",
        "inputs",
        kind="run_type",
        models=("llm",),
        stored=("inputs", "outputs"),
    ),
    "opentelemetry": Tool(
        ("traceId", "spanId", "startTimeUnixNano"),
        ("resourceSpans.*.scopeSpans.*.spans.*",),
        "attributes",
        "attributes.gen_ai.input.messages",
        kind="attributes.gen_ai.operation.name",
        models=("chat", "text_completion", "generate_content"),
        stored=("attributes.gen_ai.input.messages", "attributes.gen_ai.output.messages"),
        errors=("status.message",),
        status="status.code",
    ),
    "phoenix": Tool(
        ("span_kind", "status_code"),
        ("data.*",),
        "attributes",
        "attributes.gen_ai.input.messages",
        kind="span_kind",
        models=("LLM",),
        errors=("status_message",),
        status="status_code",
    ),
}

#: The statuses of a failed log entry. OTLP writes its error status as a name or as the number 2.
FAILED_STATUSES = ("ERROR", "STATUS_CODE_ERROR", 2)

#: The paths of the response in a line of batch output: OpenAI, Anthropic, Gemini and Bedrock.
ENVELOPES = ("response.body", "result.message", "response", "modelOutput")

#: The finish reasons that mean a complete reply, in lower case. Any other means it is unfinished.
FINISHED = frozenset(
    {
        *("stop", "stop_sequence", "end_turn", "eos", "eos_token", "complete", "completed"),
        *("tool_calls", "tool_call", "tool_use", "function_call"),
        "word",  # llama.cpp met a stop string
    }
)

#: The finish reasons for a truncated or malformed reply, which a retry may fix. An unknown
#: finish reason is treated the same way.
CUT = frozenset(
    {
        *("length", "max_tokens", "max_output_tokens", "max_messages", "incomplete", "error"),
        *("steered", "reasoning_deadline_exceeded", "server_timeout", "schema_enforcement_failed"),
        *("recitation", "other", "continuation", "finish_reason_unspecified", "network_error"),
        *("malformed_function_call", "malformed_response", "unexpected_tool_call"),
        *("too_many_tool_calls", "malformed_model_output", "malformed_tool_use"),
    }
)

#: The finish reasons for a refusal, which a retry won't change.
REFUSED = frozenset(
    {
        *("refusal", "content_filter", "content_filtered", "guardrail_intervened", "sensitive"),
        *("safety", "blocklist", "prohibited_content", "spii", "model_armor", "language"),
        *("image_safety", "image_prohibited_content", "image_recitation", "image_other"),
        *("no_image", "escalation", "pup_limited_disabled", "error_toxic"),
    }
)

#: The finish reasons that the host must handle, since a retry won't help, and what each means.
HALTED = {
    **dict.fromkeys(
        ("model_context_window_exceeded", "model_length", "context_length_exceeded"),
        "The model's context window is full",
    ),
    **dict.fromkeys(("queued", "in_progress"), "The response is not ready"),
    **dict.fromkeys(("failed", "cancelled", "missing_thought_signature"), "The request failed"),
    **dict.fromkeys(("pause_turn", "compaction"), "The provider paused the turn to work on it"),
}

#: The paths at which a response may give the reason for a refusal.
REFUSALS = (
    "choices.0.message.refusal",
    "stop_details.explanation",
    "prompt_feedback.block_reason",
    "promptFeedback.blockReason",
)

#: The paths at which a record or its response may give a failed request's error.
ERRORS = ("error", "result.error", "error_message")

#: The keys of a transcript's list of messages: OpenAI's and ShareGPT's.
TRANSCRIPTS = ("messages", "conversations", "conversation")

#: Other names for the roles "user", "assistant", "system" and "tool".
ROLES = {
    "human": "user",
    **dict.fromkeys(("gpt", "chatgpt", "model", "ai", "bot"), "assistant"),
    "developer": "system",
    **dict.fromkeys(("observation", "function"), "tool"),
}
