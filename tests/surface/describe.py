"""Writes out the public surface: `python -m tests.surface.describe > tests/surface/surface.txt`.

A release may add lines to that file. Changing or removing one breaks someone's program.
"""

import enum
import importlib
import inspect
import pkgutil

import attrs
import click

import runtime_bridge.adapters
from lndl_compiler.cli.main import main as lndl
from runtime_bridge.cli.main import main as lndl_bridge
from runtime_bridge.rpc import METHODS
from tests.surface.releases import with_released_lines

ADAPTERS = [
    f"runtime_bridge.adapters.{found.name}"
    for found in pkgutil.iter_modules(runtime_bridge.adapters.__path__)
    if not found.name.startswith("_")
]
ADAPTERS.append("runtime_bridge.adapters")
OURS = ("lndl_compiler", "runtime_bridge")
# Members that only our own code uses, as docs/architecture.md says.
INTERNAL = {
    *("Stream.__init__", "TurnError.__init__"),
    *("Lact.parsed", "OutBlock.declared", "OutBlock.entries"),
    *("OutBlock.data", "OutBlock.data_with"),
}


def signature(function):
    """Without annotations, whose text differs between Pythons."""
    whole = inspect.signature(function)
    bare = [each.replace(annotation=each.empty) for each in whole.parameters.values()]
    return str(whole.replace(parameters=bare, return_annotation=whole.empty))


def members(name, kind):
    if issubclass(kind, enum.Enum):
        for member in kind:
            yield f"{name}.{member.name}" + (f" = {member.value!r}" * isinstance(member, str))
        return
    bases = [base for base in kind.__mro__ if base.__module__.startswith(OURS)]
    fields = attrs.fields_dict(kind) if attrs.has(kind) else getattr(kind, "model_fields", {})
    own = {key: value for base in reversed(bases) for key, value in vars(base).items()}
    for key in sorted({*own, *fields} - {"model_config"}):
        value = own.get(key)
        if key.startswith("_") and key not in ("__init__", "__call__"):
            continue
        if f"{kind.__name__}.{key}" in INTERNAL:
            continue
        if inspect.isfunction(value) or isinstance(value, classmethod):
            yield f"{name}.{key}{signature(getattr(kind, key))}"
        else:
            yield f"{name}.{key}"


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


@with_released_lines
def surface():
    methods = (f"rpc {name}{signature(method)}" for name, method in METHODS.items())
    return [*python_names(), *flags(), *methods]


if __name__ == "__main__":
    print(*surface(), sep="\n")
