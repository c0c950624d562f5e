"""All that leans on numba's private workings. docs/architecture.md says what each piece buys."""

import pickle
import sys
import zlib
from collections.abc import Callable
from contextlib import suppress
from functools import cached_property
from pathlib import Path
from typing import Any

import llvmlite.binding
import numba
import numpy as np
from numba.core import caching, cgutils, serialize
from numba.core.codegen import JITCodeLibrary
from numba.core.compiler import Compiler, CompileResult
from numba.core.runtime import rtsys

from portfolio import storage
from portfolio.numerics.fingerprint import digest, fingerprint

# These two files shape all machine code. They are read as they are imported.
_COMPILER = digest(
    *(Path(__file__).with_name(name).read_bytes() for name in ("machine_code.py", Path(__file__).name))
)


class _HelperLibrary(JITCodeLibrary):  # type: ignore[misc]
    """numba would optimise a helper, and make machine code of it, again at every level of calls above it."""

    def _optimize_final_module(self) -> None:
        pass

    def _finalize_specific(self) -> None:
        self._finalized = True
        self._get_module_for_linking()  # keeps a copy for callers
        for function in self.get_defined_functions():
            function.linkage = "available_externally"  # LLVM emits no code for these
        super()._finalize_specific()


class HelperCompiler(Compiler):  # type: ignore[misc]
    """For a function that is only ever inlined."""

    def define_pipelines(self) -> Any:
        self.state.library = _HelperLibrary(self.state.targetctx.codegen(), "helper")
        return super().define_pipelines()


class CodeFiles(caching.NullCache):  # type: ignore[misc]
    """A file for each signature. numba's own cache misses edits in other files, and runs damaged code."""

    def __init__(self, function: Callable[..., Any], name: str) -> None:
        self._function = function
        self._name = name
        self._folder = Path(caching.CompileResultCacheImpl(function).locator.get_cache_path())

    def load_overload(self, signature: Any, context: Any) -> Any:
        try:
            stored = zlib.decompress(self._path(signature, context).read_bytes())  # it holds a checksum
        except OSError, zlib.error:
            return None
        rtsys.initialize(context)  # all that loaded code needs of the compiler, which is slow to import
        return CompileResult._rebuild(context, *pickle.loads(stored))

    def save_overload(self, signature: Any, result: Any) -> None:
        with suppress(OSError):
            with storage.replacing(self._path(signature, result.target_context)) as scratch:
                scratch.write_bytes(zlib.compress(serialize.dumps(result._reduce()), 1))
            for path in self._folder.glob(f"{self._name}-*.code"):
                if not path.name.startswith(self._version):  # made from code that has changed since
                    path.unlink(missing_ok=True)

    @cached_property
    def _version(self) -> str:
        return f"{self._name}-{digest(fingerprint(self._function), _COMPILER)}"

    def _path(self, signature: Any, context: Any) -> Path:
        made_by = sys.version, numba.__version__, np.__version__, context.codegen().magic_tuple()
        return self._folder / f"{self._version}-{digest(made_by, *map(_layout, signature))}.code"


def _layout(kind: Any) -> object:
    """A type in full. Its own name leaves out what a named tuple's fields are called."""
    if not isinstance(kind, numba.types.BaseTuple):
        return kind
    named = getattr(kind, "instance_class", tuple)
    return named.__module__, named.__qualname__, getattr(kind, "fields", ()), *map(_layout, kind.types)


def keep_on_disk(dispatcher: Any, name: str) -> None:
    with suppress(RuntimeError):  # no writable folder: compile in memory
        dispatcher._cache = CodeFiles(dispatcher.py_func, name)


def is_kept(dispatcher: Any) -> bool:
    return isinstance(dispatcher._cache, CodeFiles)


def export(result: Any, symbol: str) -> None:
    """Let other machine code find a compiled function by this name."""
    llvmlite.binding.add_symbol(symbol, result.library.get_pointer_to_function(result.fndesc.llvm_func_name))


def emit_call(
    context: Any, builder: Any, signature: Any, arguments: Any, symbol: str, provide: Callable[[], object]
) -> Any:
    """Call an exported function. `provide` exports it in a later process that loads the caller from disk."""
    context.active_code_library._reload_init.add(provide)
    convention = context.call_conv
    returns = signature.return_type
    takes = signature.args
    callee = cgutils.get_or_insert_function(
        builder.module, convention.get_function_type(returns, takes), symbol
    )
    status, answer = convention.call_function(builder, callee, returns, takes, arguments)
    with cgutils.if_unlikely(builder, status.is_error):
        convention.return_status_propagate(builder, status)
    return answer
