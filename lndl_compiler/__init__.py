"""A compiler for LNDL: turns a model's reply into a validated value, or reports its errors."""

import importlib
from typing import TYPE_CHECKING

from .assembly.actions import ActionCall, collect_actions
from .compiler import Compiler, Result, loads
from .diagnostics import Code, Diagnostic, Severity
from .drafts.draft import Draft
from .errors import (
    InvalidConstructorError,
    LNDLError,
    MissingFieldError,
    MissingLvarError,
    ParseError,
    TypeMismatchError,
)
from .prompting.prompt import LNDL_SYSTEM_PROMPT, get_lndl_system_prompt
from .syntax.nodes import Lact, Lvar, OutBlock, Program, RLvar

if TYPE_CHECKING:
    from .decoding.dialects import DecodingGrammar, decoding_grammar
    from .linting.linter import lint
    from .lionagi_names.actions import ensure_no_action_calls, has_action_calls, replace_actions
    from .lionagi_names.rounds import (
        Continue,
        Exhausted,
        Failed,
        LndlChunkHealth,
        LndlRoundRecord,
        LndlTrace,
        Retry,
        Success,
    )
    from .lionagi_names.stages import (
        LactMetadata,
        Lexer,
        LNDLOutput,
        LvarMetadata,
        Parser,
        RLvarMetadata,
        Token,
        TokenType,
        assemble,
        assemble_spec_value,
        build_action_call,
        collect_notes,
        extract_lndl_blocks,
        normalize_lndl_text,
        revalidate_with_action_results,
    )
    from .streaming.events import StreamEvent
    from .streaming.stream import Stream
    from .writer.replies import dumps

__all__ = [
    "LNDL_SYSTEM_PROMPT",
    "ActionCall",
    "Code",
    "Compiler",
    "Continue",
    "DecodingGrammar",
    "Diagnostic",
    "Draft",
    "Exhausted",
    "Failed",
    "InvalidConstructorError",
    "LNDLError",
    "LNDLOutput",
    "Lact",
    "LactMetadata",
    "Lexer",
    "LndlChunkHealth",
    "LndlRoundRecord",
    "LndlTrace",
    "Lvar",
    "LvarMetadata",
    "MissingFieldError",
    "MissingLvarError",
    "OutBlock",
    "ParseError",
    "Parser",
    "Program",
    "RLvar",
    "RLvarMetadata",
    "Result",
    "Retry",
    "Severity",
    "Stream",
    "StreamEvent",
    "Success",
    "Token",
    "TokenType",
    "TypeMismatchError",
    "assemble",
    "assemble_spec_value",
    "build_action_call",
    "collect_actions",
    "collect_notes",
    "decoding_grammar",
    "dumps",
    "ensure_no_action_calls",
    "extract_lndl_blocks",
    "get_lndl_system_prompt",
    "has_action_calls",
    "lint",
    "loads",
    "normalize_lndl_text",
    "replace_actions",
    "revalidate_with_action_results",
]

# Imported on first use, which keeps start-up short. Any other name is one of lionagi's.
_LAZY = {
    "DecodingGrammar": ["decoding.dialects"],
    "decoding_grammar": ["decoding.dialects"],
    "lint": ["linting.linter"],
    "StreamEvent": ["streaming.events"],
    "Stream": ["streaming.stream"],
    "dumps": ["writer.replies"],
}
_LIONAGI = ["lionagi_names.rounds", "lionagi_names.actions", "lionagi_names.stages"]

if not TYPE_CHECKING:

    def __getattr__(name):
        for path in _LAZY.get(name, _LIONAGI) if name in __all__ else ():
            if hasattr(module := importlib.import_module(f".{path}", __name__), name):
                return globals().setdefault(name, getattr(module, name))
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")

    def __dir__():
        return __all__
