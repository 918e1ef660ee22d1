"""Run `python -m tests.surface.describe` to rewrite surface.txt: the API that the docs show.

A release may add a line, an optional parameter or a choice. Any other change breaks a program.
"""

import enum
import importlib
import inspect
import pkgutil
from pathlib import Path

import attrs
import click

import runtime_bridge.adapters
from lndl_compiler.cli.main import main as lndl
from runtime_bridge.cli.main import main as lndl_bridge
from runtime_bridge.rpc import METHODS

PINNED = Path(__file__).with_name("surface.txt")
ADAPTERS = [
    f"runtime_bridge.adapters.{found.name}"
    for found in pkgutil.iter_modules(runtime_bridge.adapters.__path__)
    if not found.name.startswith("_")
]
ADAPTERS.append("runtime_bridge.adapters")
OURS = ("lndl_compiler", "runtime_bridge")
# The classes whose constructors the docs show.
CONSTRUCTED = {
    *("ActionCall", "Compiler", "Lexer", "Parser", "Reply", "Turn"),
    *("AnthropicChat", "OpenAIChat", "OpenAIResponses", "LndlMiddle", "LndlModel"),
}
# The classes of which the docs show only these members. Of the others they show all.
SHOWN = {
    **dict.fromkeys(("Token", "TokenType", "Retry", "Exhausted", "Failed", "LndlMiddle"), ()),
    **dict.fromkeys(("LNDLOutput", "LvarMetadata", "RLvarMetadata", "LactMetadata"), ()),
    "Program": ("out_block", "span"),
    "OutBlock": ("fields", "span"),
    "Lvar": ("exact", "span"),
    "RLvar": ("exact", "span"),
    "Lact": ("span",),
    "LndlTrace": ("rounds",),
    "LndlRoundRecord": ("repairs",),
    "LndlChunkHealth": ("balanced",),
    "DecodingGrammar": ("text", "unenforced"),
    "LndlModel": ("output_type",),
}


def signature(function):
    """Without annotations, whose text differs between Pythons."""
    whole = inspect.signature(function)
    bare = [each.replace(annotation=each.empty) for each in whole.parameters.values()]
    return str(whole.replace(parameters=bare, return_annotation=whole.empty))


def is_shown(kind, key):
    if key == "__init__":
        return kind.__name__ in CONSTRUCTED
    return key in SHOWN.get(kind.__name__, [key]) and (key[0] != "_" or key == "__call__")


def members(name, kind):
    if issubclass(kind, enum.Enum):
        yield from (f"{name}.{m.name} = {m.value!r}" for m in kind if is_shown(kind, m.name))
        return
    bases = [base for base in kind.__mro__ if base.__module__.startswith(OURS)]
    fields = attrs.fields_dict(kind) if attrs.has(kind) else getattr(kind, "model_fields", {})
    own = {key: value for base in reversed(bases) for key, value in vars(base).items()}
    for key in sorted({*own, *fields} - {"model_config"}):
        if is_shown(kind, key):
            is_method = inspect.isfunction(own.get(key)) or isinstance(own.get(key), classmethod)
            yield f"{name}.{key}{signature(getattr(kind, key)) if is_method else ''}"


def python_names():
    for module in map(importlib.import_module, [*OURS, *ADAPTERS]):
        for short in module.__all__:
            name, value = f"{module.__name__}.{short}", getattr(module, short)
            if inspect.isclass(value):
                is_error = issubclass(value, Exception)
                yield f"{name} < {value.__base__.__name__}" if is_error else name
                yield from members(name, value)
            else:
                yield name + (signature(value) if callable(value) else "")


def flags():
    for program, group in {"lndl": lndl, "lndl-bridge": lndl_bridge}.items():
        context = click.Context(group)
        for name in group.list_commands(context):
            for each in group.get_command(context, name).params:
                spellings = " ".join([*each.opts, *each.secondary_opts])
                choices = "|".join(getattr(each.type, "choices", ()))
                default = each.default if type(each.default) in (str, int) else ""
                yield f"{program} {name} {spellings} {choices} {default}".strip().replace("  ", " ")


def surface():
    methods = (f"rpc {name}{signature(method)}" for name, method in METHODS.items())
    return "".join(f"{line}\n" for line in (*python_names(), *flags(), *methods))


if __name__ == "__main__":
    PINNED.write_text(surface(), encoding="utf-8")
