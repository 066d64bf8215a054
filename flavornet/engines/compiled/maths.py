"""What graphs' operations and the shared code's primitives mean in emitted code.

The elementary functions are polynomials, because the C library's take one number at a time. They give
the same bits at every width. The coefficients are Chebyshev fits over the reduced ranges.
"""

import math
from collections.abc import Callable, Mapping, Sequence
from functools import partial, reduce
from typing import Any

import numpy as np
from llvmlite import ir

from flavornet.engines.compiled.emit import FLOAT, INTEGER, Flow, Operand, Value, Variable, alike, call, value
from flavornet.formulas.expressions import CONSTANT, INPUT, Expression, interpret
from flavornet.network import primitives

ROUNDER = 1.5 * 2**52  # adding this leaves the nearest whole number in the low bits
HALF_PI = (1.5707963267948966, 6.123233995736766e-17)  # the sum of these
LN2 = (0.6931471805599453, 2.3190468138462996e-17)
LARGEST_ANGLE = 1e9
NEAR_QUADRANTS = range(-4, 5)  # a float holds these multiples of the first part of π/2 exactly

# (sin r − r) / r³ and (cos r − 1 + r²/2) / r⁴ in powers of r², for |r| ≤ π/4
SINE = (
    -0.16666666666666666, 0.008333333333330946, -0.0001984126983675497,
    2.755731610068303e-06, -2.5051131455427946e-08, 1.591810123027412e-10,
)  # fmt: skip
COSINE = (
    0.041666666666666664, -0.0013888888888887395, 2.4801587298763433e-05,
    -2.7557317270560326e-07, 2.0876146024689747e-09, -1.1382614868556325e-11,
)  # fmt: skip
# (e^r − 1 − r) / r², for |r| ≤ ln 2 / 2
EXPONENTIAL = (
    0.5000000000000001, 0.16666666666666669, 0.04166666666662413, 0.008333333333330062, 0.0013888888917213717,
    0.00019841269863053618, 2.4801521295954376e-05, 2.7557268459997064e-06, 2.7620088445409746e-07,
    2.510038549551032e-08,
)  # fmt: skip


# atanh(s) / s in powers of s², for |s| ≤ 3 − 2√2: the first terms of its series
ARTANH = tuple(1 / (2 * k + 1) for k in range(1, 11))
SQRT_HALF_BITS, SMALLEST_NORMAL = 0x3FE6A09E667F3BCD, 2.2250738585072014e-308


def where(condition: Operand, chosen: Operand, otherwise: Operand) -> Operand:
    if not isinstance(condition, Value):
        return chosen if condition else otherwise
    chosen, otherwise = alike(value(condition.builder, chosen), otherwise)
    width = max(condition.width, chosen.width)
    operands = (operand.spread(width).ir for operand in (condition, chosen, otherwise))
    return condition.made(condition.builder.select(*operands))


def anywhere(condition: Value) -> Value:
    found: Value = condition if condition.width == 1 else condition.packed() != 0
    return found


def fma(a: Value, b: Operand, c: Operand) -> Value:
    return a.intrinsic("fma", b, c)


def multiply_add(a: Value, b: Value, c: Value, receivers: int) -> Value:
    """Small networks round twice, as Python does: the pass counts of the sources' networks depend on it."""
    result: Value = fma(a, b, c) if receivers >= 8 else c + a * b
    return result


def one_by_one(name: str, *operands: Operand) -> Value:
    """Call a function of the C library on each lane."""
    x, *others = alike(*operands)
    if x.width == 1:
        return call(name, FLOAT, x, *others)
    result = Variable(x)
    for lane in Flow(x.builder).loop(0, x.width):
        found = call(name, FLOAT, *(each.lane(lane) for each in (x, *others)))
        result.set(x.made(x.builder.insert_element(result.get().ir, found.ir, lane.ir)))
    return result.get()


def _unless(rare: Value, usual: Value, instead: Callable[[], Value]) -> Value:
    """The C library is left the cases that a polynomial does not cover."""
    result = Variable(usual)
    for _ in Flow(usual.builder).when(anywhere(rare), likely=False):
        result.set(where(rare, instead(), usual))
    return result.get()


def _polynomial(coefficients: Sequence[Operand], x: Value) -> Value:
    """Horner's rule for the even and for the odd powers: the two can overlap, and need few registers."""
    square = x * x
    even, odd = (reduce(partial(fma, square), reversed(coefficients[first::2])) for first in (0, 1))
    return fma(x, odd, even)


def _reduced(x: Value, step: Sequence[float]) -> tuple[Value, Value]:
    """The nearest whole number of steps, in the low bits of an integer, and what is left over."""
    rounded = fma(x, 1 / step[0], ROUNDER)
    for part in step:
        x = fma(rounded - ROUNDER, -part, x)
    return rounded.recast(INTEGER), x


def _reduced_by_foresight(x: Value, quadrant: Value, reduced: Value) -> Value:
    """The same bits, sooner: given a branch for each near quadrant, the processor goes on before it knows which."""
    result, (large, small) = Variable(reduced), HALF_PI
    for k in Flow(x.builder).cases(quadrant - value(x.builder, ROUNDER).recast(INTEGER), NEAR_QUADRANTS):
        result.set(fma(value(x.builder, float(k)), -small, x - k * large))
    return result.get()


def _negated(x: Value, sign_bit: Value) -> Value:
    # For one number this becomes a branch, which the processor foresees and so need not wait for.
    negated: Value = where(sign_bit < 0, -x, x) if x.width == 1 else (x.recast(INTEGER) ^ sign_bit).recast(FLOAT)
    return negated


def sine_and_cosine(angle: Value) -> tuple[Value, Value]:
    """They share most of their work. LLVM drops the rest of one that is not used."""
    x = _unless(
        abs(angle) > LARGEST_ANGLE,
        angle,
        lambda: one_by_one("atan2", one_by_one("sin", angle), one_by_one("cos", angle)),
    )
    quadrant, r = _reduced(x, HALF_PI)
    if x.width == 1:
        r = _reduced_by_foresight(x, quadrant, r)
    square = r * r
    sine = fma(r * square, _polynomial(SINE, square), r)
    cosine = fma(square * square, _polynomial(COSINE, square), fma(square, -0.5, 1.0))
    odd, lower_half = quadrant << 63, (quadrant << 62) & (1 << 63)  # both as sign bits
    return (
        _negated(where(odd < 0, cosine, sine), lower_half),
        _negated(where(odd < 0, sine, cosine), lower_half ^ odd),
    )


def _clamped(x: Value, low: float, high: float) -> Value:
    raised = where(x < low, low, x)
    clamped: Value = where(raised > high, high, raised)
    return clamped


def _power_of_two(power: Value) -> Value:
    """0 at −1023, and inf at 1024."""
    scale: Value = ((power + 1023) << 52).recast(FLOAT)
    return scale


def _exponential(power: Value, r: Value) -> tuple[Value, Value]:
    """2^power and e^r − 1."""
    return _power_of_two(power), fma(r * r, _polynomial(EXPONENTIAL, r), r)


def exp(x: Value) -> Value:
    scale, rest = _exponential(*_reduced(_clamped(x, -709.0, 709.7), LN2))
    return scale * (1.0 + rest)


def exp2(x: Value) -> Value:
    power, r = _reduced(_clamped(x, -1023.0, 1024.0), (1.0,))
    rest = _polynomial([c * LN2[0] ** k for k, c in enumerate(EXPONENTIAL, 2)], r)
    return _power_of_two(power) * fma(r * r, rest, fma(r, LN2[0], 1.0))


def expm1(x: Value) -> Value:
    scale, rest = _exponential(*_reduced(_clamped(x, -709.0, 709.7), LN2))
    grown: Value = where(x > 709.0, scale, fma(scale, rest, scale - 1.0))
    return grown


def tanh(x: Value) -> Value:
    scale, rest = _exponential(*_reduced(2.0 * _clamped(abs(x), 0.0, 20.0), LN2))
    growth = fma(scale, rest, scale - 1.0)  # e^(2|x|) − 1
    return (growth / (growth + 2.0)).intrinsic("copysign", x)


def _is_odd_for_log(x: Value) -> Value:
    odd: Value = ((x >= SMALLEST_NORMAL) & (x < math.inf)) ^ True
    return odd


def _log(x: Value) -> Value:
    """Of a normal number, taken as 2^power × m with m between √½ and √2."""
    power = ((x.recast(INTEGER) + ((1023 << 52) - SQRT_HALF_BITS)) >> 52) - 1023
    m = (x.recast(INTEGER) - (power << 52)).recast(FLOAT)
    s, whole = (m - 1.0) / (m + 1.0), value(x.builder, power, FLOAT)
    small = fma(2.0 * s * (s * s), _polynomial(ARTANH, s * s), whole * LN2[1])
    return fma(whole, LN2[0], 2.0 * s + small)


def log(x: Value) -> Value:
    return _unless(_is_odd_for_log(x), _log(x), partial(one_by_one, "log", x))


def log1p(x: Value) -> Value:
    rounded = 1.0 + x
    corrected = _log(rounded) - ((rounded - 1.0) - x) / rounded
    return _unless(_is_odd_for_log(rounded), corrected, partial(one_by_one, "log1p", x))


def power(base: Operand, exponent: Operand) -> Value:
    x, n = alike(base, exponent)
    return _unless(_is_odd_for_log(x), exp(n * _log(x)), partial(one_by_one, "pow", x, n))


def _as_number(flag: Value) -> Value:
    return value(flag.builder, flag, FLOAT)


OPERATIONS: dict[str, Callable[..., Operand]] = {
    "add": lambda a, b: a + b,
    "subtract": lambda a, b: a - b,
    "multiply": lambda a, b: a * b,
    "divide": lambda a, b: a / b,
    "negative": lambda x: -x,
    "pow": power,
    "sqrt": lambda x: x.intrinsic("sqrt"),
    "exp": exp,
    "exp2": exp2,
    "expm1": expm1,
    "log": log,
    "log1p": log1p,
    "asin": partial(one_by_one, "asin"),
    "atan2": partial(one_by_one, "atan2"),
    "tanh": tanh,
    "logistic": lambda x: 1.0 / (1.0 + exp(-x)),
    "erf": partial(one_by_one, "erf"),
    "abs": abs,
    "max": lambda a, b: where(b > a, b, a),
    "min": lambda a, b: where(b < a, b, a),
    "floor": lambda x: x.intrinsic("floor"),
    "less": lambda a, b: _as_number(a < b),
    "at_most": lambda a, b: _as_number(a <= b),
    "equal": lambda a, b: _as_number(a == b),
    "where": lambda test, a, b: where(test != 0.0, a, b),
}


def evaluate(
    builder: ir.IRBuilder, outputs: Mapping[str, Expression], given: Callable[[str], Operand]
) -> dict[str, Value]:
    """Emit a graph. `given` emits an input."""
    waves: dict[Expression, tuple[Value, Value]] = {}  # by angle

    def emitted(each: Expression, *operands: Value) -> Value:
        if each.operation in (INPUT, CONSTANT):
            return value(builder, given(each.name) if each.operation == INPUT else each.number, FLOAT)
        if each.operation in ("sin", "cos"):
            if (angle := each.operands[0]) not in waves:
                waves[angle] = sine_and_cosine(*operands)
            return waves[angle][each.operation == "cos"]
        result: Value = OPERATIONS[each.operation](*operands)
        return result

    found = interpret(outputs.values(), emitted)
    return {name: found[output] for name, output in outputs.items()}


def _whole(x: Value) -> Value:
    return x.made(x.builder.fptosi(x.ir, INTEGER)) if x.element == FLOAT else value(x.builder, x, INTEGER)


# What translated code may call, where an argument is a Value or Memory.
MEANINGS: dict[Callable[..., Any], Callable[..., Any]] = {
    primitives.where: where,
    primitives.anywhere: anywhere,
    primitives.width: lambda like: like.width,
    primitives.load: lambda buffer, index, like: buffer.load(index, getattr(like, "width", 1)),
    primitives.store: lambda buffer, index, new: buffer.store(index, new, getattr(new, "width", 1)),
    primitives.exp: exp,
    primitives.exp2: exp2,
    primitives.log: log,
    primitives.sqrt: OPERATIONS["sqrt"],
    np.sqrt: OPERATIONS["sqrt"],
    np.log: log,
    np.cos: lambda x: sine_and_cosine(x)[1],
    math.isnan: lambda x: x != x,
    min: OPERATIONS["min"],
    max: OPERATIONS["max"],
    int: _whole,
    float: _as_number,
}
