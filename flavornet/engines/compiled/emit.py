"""Python that writes machine code as it runs: values with the usual operators, and loops and branches.

A plain number stands for a literal, and whatever can be worked out from literals alone is worked out here.
"""

from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, nullcontext
from typing import Any

from llvmlite import ir
from numba.core import cgutils

FLOAT, INTEGER, FLAG = ir.DoubleType(), ir.IntType(64), ir.IntType(1)

# A Value, or a literal number.
Operand = Any


def widened(element: ir.Type, width: int) -> ir.Type:
    return element if width == 1 else ir.VectorType(element, width)


def _arithmetic(on_floats: str, on_integers: str) -> tuple[Callable[..., "Value"], Callable[..., "Value"]]:
    def forward(self: Operand, other: Operand) -> "Value":
        a, b = alike(self, other)
        return a.made(getattr(a.builder, on_floats if a.element == FLOAT else on_integers)(a.ir, b.ir))

    return forward, lambda self, other: forward(other, self)


def _comparison(sign: str) -> Callable[..., Any]:
    def compare(self: Operand, other: Operand) -> "Value":
        a, b = alike(self, other)
        on_floats = a.builder.fcmp_unordered if sign == "!=" else a.builder.fcmp_ordered
        return a.made((on_floats if a.element == FLOAT else a.builder.icmp_signed)(sign, a.ir, b.ir))

    return compare


class Value:
    """A number, or a SIMD vector of them, that will exist when the code runs."""

    def __init__(self, builder: ir.IRBuilder, value: ir.Value) -> None:
        self.builder, self.ir = builder, value
        self.width: int = value.type.count if isinstance(value.type, ir.VectorType) else 1
        self.element = value.type.element if self.width > 1 else value.type

    __add__, __radd__ = _arithmetic("fadd", "add")
    __sub__, __rsub__ = _arithmetic("fsub", "sub")
    __mul__, __rmul__ = _arithmetic("fmul", "mul")
    __truediv__, __rtruediv__ = _arithmetic("fdiv", "")
    __floordiv__, __rfloordiv__ = _arithmetic("", "sdiv")
    __and__, __rand__ = _arithmetic("", "and_")
    __or__, __ror__ = _arithmetic("", "or_")
    __xor__, __rxor__ = _arithmetic("", "xor")
    __lshift__, __rlshift__ = _arithmetic("", "shl")
    __lt__, __le__, __gt__, __ge__ = map(_comparison, ("<", "<=", ">", ">="))
    __eq__, __ne__ = map(_comparison, ("==", "!="))

    def __neg__(self) -> "Value":
        return self.made(self.builder.fneg(self.ir))

    def __abs__(self) -> "Value":
        return self.intrinsic("fabs")

    def __bool__(self) -> bool:
        raise TypeError("a formula chooses with `where`, never with `if`")

    def made(self, value: ir.Value) -> "Value":
        return Value(self.builder, value)

    def spread(self, width: int) -> "Value":
        if self.width == width:
            return self
        blank = ir.Constant(widened(self.element, width), ir.Undefined)
        first = self.builder.insert_element(blank, self.ir, INTEGER(0))
        return self.made(self.builder.shuffle_vector(first, blank, ir.Constant(widened(ir.IntType(32), width), None)))

    def lane(self, index: Operand) -> "Value":
        if self.width == 1:
            return self
        return self.made(self.builder.extract_element(self.ir, value(self.builder, index).ir))

    def recast(self, element: ir.Type) -> "Value":
        """The same bits as numbers of another type."""
        return self.made(self.builder.bitcast(self.ir, widened(element, self.width)))

    def packed(self) -> "Value":
        """A vector of flags as the bits of one integer."""
        return self.made(self.builder.zext(self.builder.bitcast(self.ir, ir.IntType(self.width)), INTEGER))

    def intrinsic(self, name: str, *others: Operand) -> "Value":
        operands = alike(self, *others)
        first = operands[0]
        suffix = "f64" if first.width == 1 else f"v{first.width}f64"
        return call(f"llvm.{name}.{suffix}", first.ir.type, *operands)


def value(builder: ir.IRBuilder, operand: Operand, element: ir.Type | None = None) -> Value:
    if not isinstance(operand, Value):
        element = element or (FLAG if isinstance(operand, bool) else INTEGER if isinstance(operand, int) else FLOAT)
        return Value(builder, element(float(operand) if element == FLOAT else int(operand)))
    if element == FLOAT and operand.element == INTEGER:
        return operand.made(builder.sitofp(operand.ir, widened(FLOAT, operand.width)))
    return operand


def alike(*operands: Operand) -> list[Value]:
    """The operands in one type and width. At least one must be a Value."""
    known = [operand for operand in operands if isinstance(operand, Value)]
    floating = any(isinstance(o, float) for o in operands) or any(o.element == FLOAT for o in known)
    element, width = FLOAT if floating else known[0].element, max(operand.width for operand in known)
    return [value(known[0].builder, operand, element).spread(width) for operand in operands]


def call(name: str, result: ir.Type, *arguments: Value) -> Value:
    builder, given = arguments[0].builder, [argument.ir for argument in arguments]
    signature = ir.FunctionType(result, [argument.type for argument in given])
    return Value(builder, builder.call(cgutils.get_or_insert_function(builder.module, signature, name), given))


class Memory:
    """Numbers that lie one after another."""

    def __init__(self, builder: ir.IRBuilder, pointer: ir.Value, element: ir.Type = FLOAT) -> None:
        self.builder, self.pointer, self.element = builder, pointer, element

    def _address(self, index: Operand, width: int) -> ir.Value:
        address = self.builder.gep(self.pointer, [value(self.builder, index).ir], inbounds=True)
        return self.builder.bitcast(address, widened(self.element, width).as_pointer())

    def load(self, index: Operand, width: int = 1) -> Value:
        return Value(self.builder, self.builder.load(self._address(index, width), align=8))

    def store(self, index: Operand, stored: Operand, width: int = 1) -> None:
        number = value(self.builder, stored, self.element).spread(width)
        self.builder.store(number.ir, self._address(index, width), align=8)


class Variable:
    """A value that loops and branches can change. One that is `early` is set when its function begins."""

    def __init__(self, initial: Value, early: bool = False) -> None:
        self._builder = initial.builder
        self._place = cgutils.alloca_once(initial.builder, initial.ir.type)
        self._like = initial
        with self._builder.goto_entry_block() if early else nullcontext():
            self.set(initial)

    def get(self) -> Value:
        return Value(self._builder, self._builder.load(self._place))

    def set(self, new: Operand) -> None:
        self._builder.store(alike(new, self._like)[0].ir, self._place)


class Flow:
    """Loops and branches. The body of a `for` over one of these is emitted once."""

    def __init__(self, builder: ir.IRBuilder) -> None:
        self.builder = builder

    def loop(self, start: Operand, stop: Operand, step: int = 1, unroll: int = 1) -> Iterator[Operand]:
        """Up to `unroll` turns between literal bounds are written out, each with a literal index."""
        if isinstance(start, int) and isinstance(stop, int) and len(range(start, stop, step)) <= unroll:
            yield from range(start, stop, step)
            return
        bounds = (value(self.builder, bound).ir for bound in (start, stop, step))
        with cgutils.for_range_slice(self.builder, *bounds, inc=step > 0) as (index, _):
            yield Value(self.builder, index)

    def when(self, condition: Operand, likely: bool | None = None) -> Iterator[None]:
        if isinstance(condition, Value):
            with self.builder.if_then(condition.ir, likely):
                yield None
        elif condition:
            yield None

    def cases(self, chosen: Operand, possible: Iterable[int]) -> Iterator[int]:
        possible = list(possible)
        if not isinstance(chosen, Value) or len(possible) <= 1:
            yield from possible if isinstance(chosen, Value) else [chosen]
            return
        with self._joined() as end:
            switch = self.builder.switch(chosen.ir, end)
            for case in possible:
                self.builder.position_at_end(block := self.builder.append_basic_block())
                switch.add_case(INTEGER(case), block)
                yield case
                self.builder.branch(end)

    @contextmanager
    def _joined(self) -> Iterator[ir.Block]:
        end = self.builder.append_basic_block()
        yield end
        self.builder.position_at_end(end)
