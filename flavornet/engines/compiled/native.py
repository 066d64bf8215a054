"""Making a machine-code function for some arguments, and calling it.

Arguments are arrays and numbers, in nested named tuples. The code that emits the function is given the same tuples,
with `Memory` for each array and a `Value` for each number. What is `Known`, and any bool, is written into the code.
"""

import ctypes
from collections.abc import Callable, Hashable, Iterator
from functools import lru_cache
from typing import Any

import numpy as np
from attrs import frozen
from llvmlite import ir

from flavornet.engines.compiled import cache
from flavornet.engines.compiled.emit import FLOAT, INTEGER, Memory, Operand, Value, value

# Emits the function's body, given a builder and the arguments. It gives the whole number to return.
Body = Callable[..., Operand]

C_TYPES: dict[str, Any] = {"float": ctypes.c_double, "int": ctypes.c_int64}
C_TYPES |= dict.fromkeys(("floats", "ints"), ctypes.c_void_p)
LLVM_TYPES = {"float": FLOAT, "int": INTEGER, "floats": FLOAT.as_pointer(), "ints": INTEGER.as_pointer()}


@frozen
class Known:
    value: Hashable


def _signature(argument: Any, passed: list[tuple[str, Any]]) -> Any:
    """The same tuples with a word for each thing that is passed. Those things are added to `passed`."""
    if isinstance(argument, tuple):
        return _like(argument, [_signature(part, passed) for part in argument])
    if isinstance(argument, Known | bool):
        return argument if isinstance(argument, Known) else Known(argument)
    if isinstance(argument, np.ndarray):
        assert argument.flags.c_contiguous and argument.itemsize == 8
        passed.append(("floats" if argument.dtype.kind == "f" else "ints", argument.ctypes.data))
    else:
        passed.append(("float", argument) if isinstance(argument, float) else ("int", int(argument)))
    return passed[-1][0]


def _like(pattern: tuple[Any, ...], parts: list[Any]) -> Any:
    return pattern._make(parts) if hasattr(pattern, "_make") else tuple(parts)


def _stand_ins(signature: Any, builder: ir.IRBuilder, parameters: Iterator[ir.Argument]) -> Any:
    if isinstance(signature, tuple):
        return _like(signature, [_stand_ins(part, builder, parameters) for part in signature])
    if isinstance(signature, Known):
        return signature.value
    if signature in ("float", "int"):
        return Value(builder, next(parameters))
    pointer = next(parameters)
    pointer.add_attribute("noalias")
    return Memory(builder, pointer, FLOAT if signature == "floats" else INTEGER)


@lru_cache(maxsize=256)
def _compiled(body: Body, signature: Any, kinds: tuple[str, ...]) -> Any:
    def module() -> ir.Module:
        made = ir.Module()
        function = ir.Function(made, ir.FunctionType(INTEGER, [LLVM_TYPES[kind] for kind in kinds]), "run")
        builder = ir.IRBuilder(function.append_basic_block())
        builder.branch(start := builder.append_basic_block())  # the first block is for variables
        builder.position_at_end(start)
        result = body(builder, *_stand_ins(signature, builder, iter(function.args)))
        builder.ret(value(builder, result).ir)
        return made

    library = cache.load(f"{body.__module__}.{body.__name__}{signature!r}", module)
    # A call through ctypes lets go of the interpreter's lock, so threads run side by side.
    address = library.get_function_address("run")
    function: Any = ctypes.CFUNCTYPE(ctypes.c_int64, *(C_TYPES[kind] for kind in kinds))(address)
    function.address, function.library = address, library  # the code lasts as long as the library does
    return function


class Bound:
    """A compiled function, ready to be called with its last few arguments, which are whole numbers."""

    def __init__(self, function: Any, passed: list[tuple[str, Any]], keep_alive: object) -> None:
        self._function, self._keep_alive = function, keep_alive
        self._fixed = [C_TYPES[kind](each) for kind, each in passed]
        # For other machine code to call it. An array is given by its address.
        self.address: int = function.address
        self.arguments = tuple(each for _, each in passed)

    def __call__(self, *last: int) -> int:
        result: int = self._function(*self._fixed, *last)
        return result


def bind(body: Body, *arguments: Any, numbers: int = 0) -> Bound:
    """So many `numbers` are left to be given at each call."""
    passed: list[tuple[str, Any]] = []
    signature = _signature((*arguments, *[0] * numbers), passed)
    function = _compiled(body, signature, tuple(kind for kind, _ in passed))
    return Bound(function, passed[: len(passed) - numbers], arguments)
