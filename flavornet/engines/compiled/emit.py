"""Python that writes machine code as it runs: values with the usual operators, and loops and branches.

A plain number stands for a literal, and whatever can be worked out from literals alone is worked out here.
"""

from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from typing import Any

from llvmlite import ir

FLOAT, INTEGER, FLAG = ir.DoubleType(), ir.IntType(64), ir.IntType(1)

# A Value, or a literal number.
Operand = Any


def widened(element: ir.Type, width: int) -> ir.Type:
    return element if width == 1 else ir.VectorType(element, width)


def _arithmetic(on_floats: str, on_integers: str) -> tuple[Callable[..., "Value"], Callable[..., "Value"]]:
    def forward(self: Operand, other: Operand) -> "Value":
        a, b = alike(self, other) if on_integers else alike(self, other, 0.0)[:2]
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
    __mod__, __rmod__ = _arithmetic("", "srem")  # this and // are for numbers that are not negative
    __and__, __rand__ = _arithmetic("", "and_")
    __or__, __ror__ = _arithmetic("", "or_")
    __xor__, __rxor__ = _arithmetic("", "xor")
    __lshift__, __rlshift__ = _arithmetic("", "shl")
    __rshift__, __rrshift__ = _arithmetic("", "lshr")
    __lt__, __le__, __gt__, __ge__ = map(_comparison, ("<", "<=", ">", ">="))
    __eq__, __ne__ = map(_comparison, ("==", "!="))

    def __neg__(self) -> "Value":
        return self.made((self.builder.fneg if self.element == FLOAT else self.builder.neg)(self.ir))

    def __abs__(self) -> "Value":
        return self.intrinsic("fabs")

    def __bool__(self) -> bool:
        raise TypeError("a value has no truth until the code runs")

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

    def picked(self, other: "Value", places: Iterable[int]) -> "Value":
        """Some lanes of this vector and another, laid end to end."""
        mask = [ir.IntType(32)(place) for place in places]
        return self.made(
            self.builder.shuffle_vector(self.ir, other.ir, ir.Constant(widened(ir.IntType(32), len(mask)), mask))
        )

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


def _element(operand: Operand) -> ir.Type:
    if isinstance(operand, Value):
        return operand.element
    return FLAG if isinstance(operand, bool) else INTEGER if isinstance(operand, int) else FLOAT


def value(builder: ir.IRBuilder, operand: Operand, element: ir.Type | None = None) -> Value:
    """As a Value, and of a wider type if one is given."""
    element = element or _element(operand)
    if not isinstance(operand, Value):
        signed = float(operand) if element == FLOAT else (int(operand) + (1 << 63)) % (1 << 64) - (1 << 63)
        return Value(builder, element(signed))
    if operand.element == element:
        return operand
    assert operand.element != FLOAT and element != FLAG
    convert = builder.zext if element == INTEGER else builder.uitofp if operand.element == FLAG else builder.sitofp
    return operand.made(convert(operand.ir, widened(element, operand.width)))


def common_type(operands: Iterable[Operand]) -> ir.Type:
    operands = list(operands)
    elements = [_element(operand) for operand in operands]
    element = FLOAT if FLOAT in elements else INTEGER if INTEGER in elements else FLAG
    return widened(element, max(getattr(operand, "width", 1) for operand in operands))


def converted(builder: ir.IRBuilder, operand: Operand, kind: ir.Type) -> Value:
    if isinstance(kind, ir.VectorType):
        return value(builder, operand, kind.element).spread(kind.count)
    return value(builder, operand, kind)


def alike(*operands: Operand) -> list[Value]:
    """The operands in one type and width. At least one must be a Value."""
    builder, kind = next(each.builder for each in operands if isinstance(each, Value)), common_type(operands)
    return [converted(builder, operand, kind) for operand in operands]


def gathered(numbers: list[Value]) -> Value:
    vector = numbers[0].spread(len(numbers))
    for lane, number in enumerate(numbers[1:], 1):
        vector = vector.made(vector.builder.insert_element(vector.ir, number.ir, INTEGER(lane)))
    return vector


def call(name: str, result: ir.Type, *arguments: Value) -> Value:
    builder, given = arguments[0].builder, [argument.ir for argument in arguments]
    signature = ir.FunctionType(result, [argument.type for argument in given])
    function = builder.module.globals.get(name) or ir.Function(builder.module, signature, name)
    return Value(builder, builder.call(function, given))


class Memory:
    """Numbers that lie one after another."""

    def __init__(self, builder: ir.IRBuilder, pointer: ir.Value, element: ir.Type = FLOAT) -> None:
        self.builder, self.pointer, self.element = builder, pointer, element

    def after(self, index: Operand) -> "Memory":
        pointer = self.builder.gep(self.pointer, [value(self.builder, index).ir], inbounds=True)
        return Memory(self.builder, pointer, self.element)

    def _address(self, index: Operand, width: int) -> ir.Value:
        address = self.after(index).pointer
        return address if width == 1 else self.builder.bitcast(address, widened(self.element, width).as_pointer())

    def load(self, index: Operand, width: int = 1) -> Value:
        return Value(self.builder, self.builder.load(self._address(index, width), align=8))

    def store(self, index: Operand, stored: Operand, width: int = 1) -> None:
        number = value(self.builder, stored, self.element).spread(width)
        self.builder.store(number.ir, self._address(index, width), align=8)

    def prefetch(self, index: Operand) -> None:
        """Have a number's cache line fetched. An index that is out of bounds does no harm."""
        place = self.builder.gep(self.pointer, [value(self.builder, index).ir])
        address = self.builder.bitcast(place, FLOAT.as_pointer())
        for_reading, into_every_cache, as_data = map(ir.IntType(32), (0, 3, 1))
        arguments = (Value(self.builder, each) for each in (address, for_reading, into_every_cache, as_data))
        call("llvm.prefetch.p0", ir.VoidType(), *arguments)

    def __getitem__(self, index: Operand) -> Value:
        return self.load(index)

    def __setitem__(self, index: Operand, stored: Operand) -> None:
        self.store(index, stored)


class Variable:
    """A value that loops and branches can change. One that is `early` is set when its function begins."""

    def __init__(self, initial: Value, early: bool = False) -> None:
        self._builder, self._type = initial.builder, initial.ir.type
        with self._builder.goto_entry_block():
            self._place = self._builder.alloca(self._type)
            if early:
                self.set(initial)
        if not early:
            self.set(initial)

    def get(self) -> Value:
        return Value(self._builder, self._builder.load(self._place))

    def set(self, new: Operand) -> None:
        self._builder.store(converted(self._builder, new, self._type).ir, self._place)


class Registers(Memory):
    """Stands in for memory of which single numbers are used, at known places. Each is read once, at the start."""

    def __init__(self, memory: Memory) -> None:
        super().__init__(memory.builder, memory.pointer, memory.element)
        self._memory = memory
        self._variables: dict[int, Variable] = {}
        self._changed: set[int] = set()

    def _variable(self, index: int, width: int) -> Variable:
        assert isinstance(index, int) and width == 1
        if index not in self._variables:
            with self.builder.goto_entry_block():
                initial = self._memory[index]
            self._variables[index] = Variable(initial, early=True)
        return self._variables[index]

    def load(self, index: Operand, width: int = 1) -> Value:
        return self._variable(index, width).get()

    def store(self, index: Operand, stored: Operand, width: int = 1) -> None:
        self._variable(index, width).set(stored)
        self._changed.add(index)

    def write_back(self) -> None:
        for index in sorted(self._changed):
            self._memory[index] = self[index]


class Flow:
    """Loops and branches. The body of a `for` over one of these is emitted once."""

    def __init__(self, builder: ir.IRBuilder, unroll: int = 1) -> None:
        self.builder, self.unroll = builder, unroll

    def loop(
        self, start: Operand, stop: Operand, step: int = 1, unroll: int = 1, going: Callable[[], Value] | None = None
    ) -> Iterator[Operand]:
        """A few turns between literal bounds are written out, each with a literal index. `going` can end it early."""
        if (
            isinstance(start, int)
            and isinstance(stop, int)
            and len(range(start, stop, step)) <= max(unroll, self.unroll)
        ):
            yield from range(start, stop, step)
            return
        builder, before = self.builder, self.builder.block
        test, body = builder.append_basic_block(), builder.append_basic_block()
        builder.branch(test)
        builder.position_at_end(test)
        index = Value(builder, builder.phi(INTEGER))
        index.ir.add_incoming(value(builder, start).ir, before)
        within = index < stop if step > 0 else index > stop
        with self._joined() as end:
            builder.cbranch((within & going() if going else within).ir, body, end)
            builder.position_at_end(body)
            yield index
            index.ir.add_incoming((index + step).ir, builder.block)
            builder.branch(test)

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
