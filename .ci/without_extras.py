"""Run where the wheel is installed with no extras: each adapter must name the one that it needs."""

import importlib
import pkgutil
from importlib.metadata import metadata

import lndl_compiler
import runtime_bridge.adapters

for package in (lndl_compiler, runtime_bridge):
    for name in package.__all__:
        getattr(package, name)

extras = set(metadata("lndl-compiler").get_all("Provides-Extra")) - {"dev", "lsp", "parquet"}
modules = [found.name for found in pkgutil.iter_modules(runtime_bridge.adapters.__path__)]
modules.remove("rounds")  # it serves any framework, and needs no library
assert extras == {name.replace("_", "-") for name in modules if not name.startswith("_")}
for extra in extras:
    try:
        importlib.import_module(f"runtime_bridge.adapters.{extra.replace('-', '_')}")
    except ModuleNotFoundError as failure:
        assert f"lndl-compiler[{extra}]" in str(failure), failure
    else:
        raise AssertionError(f"the {extra} adapter was imported without its library")
