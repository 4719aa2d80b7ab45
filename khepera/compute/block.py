"""Blocks: named state for LANES episodes in one aligned buffer.

Python sees a block as NumPy arrays, `block.x[lane]`. Compiled code sees it either whole, where
`s.x` is a `Lanes` value, or through `one_lane(s, lane)`, where `e.x` is a plain number.
"""

import operator
import zlib
from typing import Any, NamedTuple

import numpy as np
from llvmlite import ir
from numba import from_dtype, types
from numba.core import cgutils
from numba.core.imputils import lower_getattr_generic, lower_setattr_generic
from numba.core.typing.templates import AttributeTemplate
from numba.extending import (
    infer_getattr,
    intrinsic,
    lower_builtin,
    models,
    register_model,
    type_callable,
)
from numpy.typing import NDArray

from khepera.compute.lanes import FLOATS, LANES, LanesType, fenced

type State = Any  # a block as compiled code sees it

_ALIGNMENT = 64  # a cache line, and the widest vector
_I8_POINTER, _I64 = ir.IntType(8).as_pointer(), ir.IntType(64)


class Field(NamedTuple):
    dtype: str
    per_lane: bool
    length: int = 0  # 0 is a single value; otherwise the field is indexed
    elsewhere: bool = False  # the block holds only the address of an array
    offset: int | None = None  # given for another name of bytes that are already laid out


LANE, LANE_BITS = Field("f4", True), Field("u4", True)
NUMBER, INTEGER = Field("f4", False), Field("i8", False)
ROWS_ELSEWHERE = Field("f4", True, elsewhere=True)


def rows(count: int) -> Field:
    return Field("f4", True, count)


def table(dtype: str, count: int = 0) -> Field:
    """An array that all lanes share: in the block if it has a fixed size, else elsewhere."""
    return Field(dtype, False, count, elsewhere=not count)


class Layout(types.Type):
    """The fields of a block, and the numba type of the whole block.

    With `whole`, it is a view: its fields are parts of that layout, and one lane of it has all of
    that layout as `e._whole`.
    """

    def __init__(self, whole: Layout | None = None, /, **fields: Field) -> None:
        self.whole, self.fields = whole, fields
        self.offsets, self.size = {}, 0
        for name, field in fields.items():
            start = self.size + -self.size % (_ALIGNMENT if field.per_lane else 8)
            self.offsets[name] = start if field.offset is None else field.offset
            self.size = max(self.size, self.offsets[name] + np.dtype(_storage(field)).itemsize)
        super().__init__(f"Block{zlib.crc32(repr((whole, fields)).encode()):08x}")

    def part(self, name: str, row: int = 0, length: int | None = None) -> Field:
        """A field, or so many of its rows, for use under another name. 0 is one row, unindexed."""
        field, offset = self.fields[name], self.offsets[name] + row * LANES * 4
        return field._replace(offset=offset, length=field.length if length is None else length)

    def arrays(self, memory: NDArray[np.uint8]) -> dict[str, NDArray[Any]]:
        return {
            name: np.ndarray(_storage(field)[1], _storage(field)[0], memory, self.offsets[name])
            for name, field in self.fields.items()
        }

    def extended(self, **fields: Field) -> Layout:
        """Code compiled for this layout also runs on blocks of the extended one."""
        return Layout(**self.fields, **fields)


def _storage(field: Field) -> Any:
    if field.elsewhere:
        return "u8", (1,)
    shape = (field.length,) * bool(field.length) + (LANES,) * field.per_lane
    return field.dtype, shape or (1,)


def aligned_zeros(size: int) -> NDArray[np.uint8]:
    raw = np.zeros(size + _ALIGNMENT, np.uint8)
    return raw[-raw.ctypes.data % _ALIGNMENT :][:size]


def zero_rows(count: int) -> NDArray[np.float32]:
    return aligned_zeros(count * LANES * 4).view(np.float32).reshape(count, LANES)


class Block:
    """A block's memory. Each field is an attribute; `set` writes several."""

    def __init__(self, layout: Layout) -> None:
        self.layout = layout
        self.memory = aligned_zeros(layout.size)
        self.address = self.memory.ctypes.data
        self._arrays = layout.arrays(self.memory)
        self.__dict__ |= {n: a for n, a in self._arrays.items() if not layout.fields[n].elsewhere}

    def __getattr__(self, name: str) -> NDArray[Any]:
        raise AttributeError(name)

    def set(self, **values: Any) -> None:
        for name, value in values.items():
            field = self.layout.fields[name]
            if field.elsewhere:
                array = np.ascontiguousarray(value, field.dtype)
                self.__dict__[name] = array  # also keeps it alive
                self._arrays[name][0] = array.ctypes.data
            elif field.length and np.ndim(value):
                part = self.__dict__[name][: len(value)]
                part[...] = np.reshape(value, (-1, 1)) if field.per_lane else value
            else:
                self.__dict__[name][...] = value


class _OneLane(types.Type):
    def __init__(self, layout: Layout) -> None:
        self.layout = layout
        super().__init__("Episode")

    @property
    def key(self) -> Layout:
        return self.layout


class _Rows(types.Type):
    """An indexed field, whose items are whole rows or one lane's numbers."""

    def __init__(self, item: Any, count: int) -> None:
        self.item, self.count = item, count
        super().__init__(f"Rows({item}, {count})")


register_model(Layout)(models.OpaqueModel)
register_model(_Rows)(models.OpaqueModel)


@register_model(_OneLane)
class _OneLaneModel(models.StructModel):
    def __init__(self, manager: Any, kind: _OneLane) -> None:
        super().__init__(manager, kind, [("block", kind.layout), ("lane", types.int64)])


@intrinsic
def block_at(_: Any, address: Any, layout: Any) -> Any:
    """The block of this layout at an address."""

    def lower(_context: Any, builder: Any, _signature: Any, values: Any) -> Any:
        # Else vectors are spilled across cache lines and, in an unlucky process, across a page.
        builder.function.attributes.alignstack = _ALIGNMENT
        set.add(builder.function.attributes, '"stackrealign"')  # not on llvmlite's own list
        return builder.inttoptr(values[0], _I8_POINTER)

    return layout.instance_type(types.int64, layout), lower


@intrinsic
def one_lane(_: Any, block: Any, lane: Any) -> Any:
    def lower(_context: Any, builder: Any, _signature: Any, values: Any) -> Any:
        return cgutils.make_anonymous_struct(builder, values)

    return _OneLane(block)(block, types.int64), lower


@intrinsic
def call(_: Any, address: Any, block: Any, argument: Any) -> Any:
    """Run the `Phase` at an address on a block."""

    def lower(context: Any, builder: Any, _signature: Any, values: Any) -> Any:
        phase = ir.FunctionType(ir.VoidType(), [_I64, _I64]).as_pointer()
        arguments = [builder.ptrtoint(values[1], _I64), values[2]]
        builder.call(builder.inttoptr(values[0], phase), arguments)
        return context.get_dummy_value()

    return types.none(types.int64, block, types.int64), lower


def _layout_of(view: Any) -> Layout:
    return view if isinstance(view, Layout) else view.layout


def _field_type(view: Any, name: str) -> Any:
    field, whole = _layout_of(view).fields.get(name), _layout_of(view).whole
    if field is None:
        return _OneLane(whole) if name == "_whole" and whole else None
    number = from_dtype(np.dtype(field.dtype))
    indexed = field.length or field.elsewhere
    if not field.per_lane:
        return types.CPointer(number) if indexed else number
    if isinstance(view, Layout):
        return _Rows(LanesType(number), 0) if indexed else LanesType(number)
    return _Rows(number, field.length) if indexed else number


def _field_address(builder: Any, view: Any, value: Any, name: str) -> Any:
    layout = _layout_of(view)
    field = layout.fields[name]
    block, lane = (value, None) if view is layout else cgutils.unpack_tuple(builder, value, 2)
    address = builder.gep(block, [_I64(layout.offsets[name])], inbounds=True)
    if field.elsewhere:
        address = builder.load(builder.bitcast(address, _I8_POINTER.as_pointer()))
    if field.per_lane and lane is not None:
        address = builder.gep(address, [builder.mul(lane, _I64(4))], inbounds=True)
    return address


def _load(context: Any, builder: Any, address: Any, kind: Any) -> Any:
    return builder.load(
        builder.bitcast(address, context.get_value_type(kind).as_pointer()), align=4
    )


def _store(context: Any, builder: Any, address: Any, kind: Any, value: Any, have: Any) -> None:
    value = context.cast(builder, value, have, kind)
    if kind == FLOATS:  # else `x = where(m, y, x)` becomes a masked store, slow on many processors
        value = fenced(builder, value)
    builder.store(value, builder.bitcast(address, value.type.as_pointer()), align=4)


def _get_field(context: Any, builder: Any, view: Any, value: Any, name: str) -> Any:
    if name == "_whole":
        return value
    kind, address = _field_type(view, name), _field_address(builder, view, value, name)
    if isinstance(kind, _Rows | types.CPointer):
        return builder.bitcast(address, context.get_value_type(kind))
    loaded = _load(context, builder, address, kind)
    if isinstance(view, _OneLane) and not view.layout.fields[name].per_lane:
        # One lane's code never sets a shared field. Unless told so, LLVM keeps a loop scalar.
        loaded.set_metadata("invariant.load", builder.module.add_metadata([]))
    return loaded


def _set_field(context: Any, builder: Any, signature: Any, values: Any, name: str) -> None:
    view, have = signature.args
    address = _field_address(builder, view, values[0], name)
    _store(context, builder, address, _field_type(view, name), values[1], have)


for _view in Layout, _OneLane:

    @infer_getattr
    class _Fields(AttributeTemplate):
        key = _view

        def generic_resolve(self, view: Any, name: str) -> Any:
            return _field_type(view, name)

    lower_getattr_generic(_view)(_get_field)
    lower_setattr_generic(_view)(_set_field)


def _row_address(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    count = signature.args[0].count
    index = context.cast(builder, values[1], signature.args[1], types.int64)
    if count:  # tasks index these, so a bad index raises instead of corrupting memory
        negative = builder.icmp_signed("<", index, _I64(0))
        index = builder.select(negative, builder.add(index, _I64(count)), index)
        with builder.if_then(builder.icmp_unsigned(">=", index, _I64(count)), likely=False):
            context.call_conv.return_user_exc(builder, IndexError, ("index out of range",))
    return builder.gep(values[0], [builder.mul(index, _I64(4 * LANES))], inbounds=True)


def _is_row(field: Any, index: Any) -> bool:
    return isinstance(field, _Rows) and isinstance(index, types.Integer)


@type_callable(len)
def _type_count_rows(_: Any) -> Any:
    return lambda field: types.int64 if isinstance(field, _Rows) else None


@lower_builtin(len, _Rows)
def _count_rows(_context: Any, _builder: Any, signature: Any, _values: Any) -> Any:
    return _I64(signature.args[0].count)


@type_callable(operator.getitem)
def _type_get_row(_: Any) -> Any:
    return lambda field, index: field.item if _is_row(field, index) else None


@type_callable(operator.setitem)
def _type_set_row(_: Any) -> Any:
    return lambda field, index, value: types.none if _is_row(field, index) else None


@lower_builtin(operator.getitem, _Rows, types.Integer)
def _get_row(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    address = _row_address(context, builder, signature, values)
    return _load(context, builder, address, signature.return_type)


@lower_builtin(operator.setitem, _Rows, types.Integer, types.Any)
def _set_row(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    address = _row_address(context, builder, signature, values)
    _store(context, builder, address, signature.args[0].item, values[2], signature.args[2])
    return context.get_dummy_value()
