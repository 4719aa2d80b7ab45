"""`Lanes`: one number for each of LANES episodes, as a single SIMD value inside numba code.

Arithmetic and comparison operators work lane by lane, and a plain number stands for that number
in every lane. Each operation is one IEEE float32 or wrapping uint32 operation, never reordered,
and fused only by `fma`. So a lane's result depends neither on its neighbours nor on the processor.
"""

import operator
from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.cpython.unsafe.numbers import trailing_zeros
from numba.extending import (
    intrinsic,
    lower_builtin,
    lower_cast,
    models,
    register_model,
    type_callable,
)

LANES = 32
ALL_LANES = (1 << LANES) - 1  # sets of lanes are the bits of an integer

type Lanes = Any  # exists only in compiled code


class LanesType(types.Type):
    def __init__(self, dtype: Any) -> None:
        self.dtype = dtype
        super().__init__(f"Lanes({dtype})")


@register_model(LanesType)
class _LanesModel(models.PrimitiveModel):
    def __init__(self, manager: Any, lanes: LanesType) -> None:
        element = manager.lookup(lanes.dtype).get_value_type()
        super().__init__(manager, lanes, ir.VectorType(element, LANES))


FLOATS, BITS, MASK = LanesType(types.float32), LanesType(types.uint32), LanesType(types.boolean)
_I32 = ir.IntType(32)


@lower_cast(types.Number, LanesType)
@lower_cast(types.Boolean, LanesType)
@lower_cast(LanesType, LanesType)
def _widen(context: Any, builder: Any, have: Any, want: LanesType, value: Any) -> Any:
    """Emit `value` as the lanes type `want`. A true mask becomes 1 and a false one 0."""
    vector = context.get_value_type(want)
    if have == MASK and want == FLOATS:
        return builder.uitofp(value, vector)
    scalar = context.cast(builder, value, have, want.dtype)
    first = builder.insert_element(ir.Constant(vector, None), scalar, _I32(0))
    return builder.shuffle_vector(first, first, ir.Constant(ir.VectorType(_I32, LANES), None))


def _common(*operands: Any) -> LanesType | None:
    return next((lanes for lanes in (FLOATS, BITS, MASK) if lanes in operands), None)


def _operator(functions: list[Any], emit: dict[LanesType, Any], result: Any = None) -> None:
    def typer(_: Any) -> Callable[[Any, Any], Any]:
        return lambda x, y: (result or _common(x, y)) if _common(x, y) in emit else None

    def lower(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        lanes = _common(*signature.args)
        assert lanes
        pairs = zip(values, signature.args, strict=True)
        return emit[lanes](builder, *(context.cast(builder, *pair, lanes) for pair in pairs))

    for function in functions:
        type_callable(function)(typer)
        for pair in (LanesType, LanesType), (LanesType, types.Number), (types.Number, LanesType):
            lower_builtin(function, *pair)(lower)


def _compare(symbol: str) -> Callable[..., Any]:
    return lambda builder, x, y: builder.fcmp_ordered(symbol, x, y)


def _pick(symbol: str) -> Callable[..., Any]:
    # If x is NaN the result is y, so clamping also makes an index safe.
    return lambda builder, x, y: builder.select(builder.fcmp_ordered(symbol, x, y), x, y)


def _above(builder: Any, x: Any, y: Any) -> Any:
    return builder.icmp_unsigned(">", x, y)


def _lower(builder: Any, x: Any, y: Any) -> Any:
    return builder.select(_above(builder, x, y), y, x)


def minimum(x: Lanes, y: Lanes) -> Lanes:
    raise NotImplementedError("lanes exist only in compiled code")


def maximum(x: Lanes, y: Lanes) -> Lanes:
    raise NotImplementedError("lanes exist only in compiled code")


_B = ir.IRBuilder
_operator([operator.add, operator.iadd], {FLOATS: _B.fadd, BITS: _B.add})
_operator([operator.sub, operator.isub], {FLOATS: _B.fsub})
_operator([operator.mul, operator.imul], {FLOATS: _B.fmul, BITS: _B.mul})
_operator([operator.truediv], {FLOATS: _B.fdiv})
_operator([operator.and_, operator.iand], {BITS: _B.and_, MASK: _B.and_})
_operator([operator.or_, operator.ior], {MASK: _B.or_})
_operator([operator.xor], {BITS: _B.xor})
_operator([operator.rshift], {BITS: _B.lshr})
_operator([operator.lshift], {BITS: _B.shl})
_operator([operator.lt], {FLOATS: _compare("<")}, MASK)
_operator([operator.le], {FLOATS: _compare("<=")}, MASK)
_operator([operator.gt], {FLOATS: _compare(">"), BITS: _above}, MASK)
_operator([operator.ge], {FLOATS: _compare(">=")}, MASK)
_operator([minimum], {FLOATS: _pick("<"), BITS: _lower})
_operator([maximum], {FLOATS: _pick(">")})


def _unary(name: str, takes: LanesType, gives: Any, emit: Callable[..., Any]) -> Any:
    def define(_: Any, x: Any) -> Any:
        def lower(context: Any, builder: Any, _: Any, values: Any) -> Any:
            value = context.cast(builder, values[0], x, takes)
            return emit(builder, value, context.get_value_type(gives))

        return gives(x), lower

    define.__name__ = name
    return intrinsic(define)


def _llvm(name: str) -> Callable[..., Any]:
    def emit(builder: Any, *arguments: Any) -> Any:
        *operands, vector = arguments
        kind = ir.FunctionType(vector, [vector] * len(operands))
        function = cgutils.get_or_insert_function(builder.module, kind, f"llvm.{name}.v{LANES}f32")
        return builder.call(function, operands)

    return emit


def fenced(builder: Any, floats: Any) -> Any:
    """The same value, hidden from the optimiser. It costs no instruction."""
    return _llvm("arithmetic.fence")(builder, floats, floats.type)


def _mask_bits(builder: Any, mask: Any, word: Any) -> Any:
    return builder.zext(builder.bitcast(mask, ir.IntType(LANES)), word)


splat = _unary("splat", FLOATS, FLOATS, lambda _builder, x, _vector: x)
sqrt = _unary("sqrt", FLOATS, FLOATS, _llvm("sqrt"))
absolute = _unary("absolute", FLOATS, FLOATS, _llvm("fabs"))
to_bits = _unary("to_bits", FLOATS, BITS, _B.fptosi)  # truncates; for 0 <= x < 2**31
raw_bits = _unary("raw_bits", FLOATS, BITS, _B.bitcast)
to_float = _unary("to_float", BITS, FLOATS, _B.sitofp)  # reads the bits as a signed integer
lanes_set = _unary("lanes_set", MASK, types.int64, _mask_bits)  # bit i is set if lane i is true


@type_callable(operator.neg)
def _type_negated(_: Any) -> Any:
    return lambda x: x if x == FLOATS else None


@lower_builtin(operator.neg, LanesType)
def _negated(_context: Any, builder: Any, _signature: Any, values: Any) -> Any:
    return builder.fneg(values[0])


@intrinsic
def where(_: Any, mask: Any, yes: Any, no: Any) -> Any:
    result = _common(yes, no) or FLOATS

    def lower(context: Any, builder: Any, _: Any, values: Any) -> Any:
        pairs = (values[1], yes), (values[2], no)
        return builder.select(values[0], *(context.cast(builder, *p, result) for p in pairs))

    return result(mask, yes, no), lower


@intrinsic
def fma(_: Any, x: Any, y: Any, z: Any) -> Any:
    """x y + z, rounded once. For the simulator: a controller's arithmetic is never fused."""

    def lower(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        pairs = zip(values, signature.args, strict=True)
        operands = [context.cast(builder, *pair, FLOATS) for pair in pairs]
        return _llvm("fma")(builder, *operands, operands[0].type)

    return FLOATS(x, y, z), lower


@intrinsic
def gather(_: Any, table: Any, indices: Any) -> Any:
    """`table[index]` for each lane's index, from a pointer."""
    result = LanesType(table.dtype)

    def lower(context: Any, builder: Any, _: Any, values: Any) -> Any:
        gathered = ir.Constant(context.get_value_type(result), None)
        for lane in map(_I32, range(LANES)):
            index = builder.zext(builder.extract_element(values[1], lane), ir.IntType(64))
            item = builder.load(builder.gep(values[0], [index]))
            gathered = builder.insert_element(gathered, item, lane)
        return gathered

    return result(table, indices), lower


def lowest_lane(lanes: int) -> tuple[int, int]:
    """The first lane of a set, and the set without it."""
    return trailing_zeros(lanes), lanes & (lanes - 1)


def positive(x: Lanes) -> Lanes:
    """x, or else zero. A maximum with -0 is one instruction, where one with 0 becomes two."""
    return maximum(x, -0.0)


def clamp(x: Lanes, low: Lanes, high: Lanes) -> Lanes:
    return minimum(maximum(x, low), high)


def nearest_multiple(x: Lanes, step: float) -> Lanes:
    """Round to a multiple of a power of two, ties to even, by adding what leaves no finer bits."""
    coarse = 1.5 * 2**23 * step
    return (x + coarse) - coarse
