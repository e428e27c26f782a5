"""Teaches numba what a `Record` is: one pointer, from which each field is at a known offset."""

import hashlib
import operator
from typing import Any, TypeAlias

import numba
from llvmlite import ir
from numba import types
from numba.core import cgutils, imputils
from numba.core.typing import templates
from numba.extending import NativeValue, intrinsic, models, register_model, typeof_impl, unbox
from numba.np import arrayobj

from pathgym.engine.records import Record

Numba: TypeAlias = Any  # its types, contexts and builders, which have no annotations
_BYTES, _INT32 = ir.IntType(8).as_pointer(), ir.IntType(32)


class RecordType(types.Type):
    def __init__(self, kind: type[Record]) -> None:
        self.fields = dict[str, tuple[int, Numba]]()
        for name, (offset, item, axes) in kind._fields.items():
            inner = type_of(item) if isinstance(item, type) else numba.from_dtype(item)
            self.fields[name] = offset, types.Array(inner, axes, "C") if axes else inner
        # Named by its layout, so that no cached kernel is ever taken for that of another layout.
        layout = hashlib.sha256(repr(self.fields).encode()).hexdigest()[:12]
        super().__init__(f"{kind.__name__}_{layout}")


def type_of(kind: type[Record]) -> RecordType:
    if "_in_kernels" not in vars(kind):
        type.__setattr__(kind, "_in_kernels", RecordType(kind))
    return vars(kind)["_in_kernels"]  # type: ignore[no-any-return]


typeof_impl.register(Record)(lambda record, _: type_of(type(record)))
register_model(RecordType)(models.OpaqueModel)


@unbox(RecordType)
def _unbox(kind: RecordType, record: Numba, context: Numba) -> Numba:
    address = context.pyapi.object_getattr_string(record, "_address")
    pointer = context.pyapi.long_as_voidptr(address)
    context.pyapi.decref(address)
    return NativeValue(pointer, is_error=context.pyapi.c_api_error())


@templates.infer_getattr
class _Fields(templates.AttributeTemplate):
    key = RecordType

    def generic_resolve(self, kind: RecordType, name: str) -> Numba:
        return kind.fields[name][1] if name in kind.fields else None


def _at(builder: Numba, pointer: Numba, offset: Numba, item: Numba = None) -> Numba:
    moved = builder.gep(pointer, [ir.IntType(64)(offset) if isinstance(offset, int) else offset], inbounds=True)
    return moved if item is None else builder.bitcast(moved, item.as_pointer())


@imputils.lower_getattr_generic(RecordType)
def _read(context: Numba, builder: Numba, kind: RecordType, pointer: Numba, name: str) -> Numba:
    offset, field = kind.fields[name]
    if isinstance(field, RecordType):
        return _at(builder, pointer, offset)
    if not isinstance(field, types.Array):
        return context.unpack_value(builder, field, _at(builder, pointer, offset, context.get_data_type(field)))
    place = [builder.load(_at(builder, pointer, offset + 4 * index, _INT32)) for index in range(1 + field.ndim)]
    start, *shape = (builder.zext(number, cgutils.intp_t) for number in place)
    item = context.get_data_type(field.dtype)
    strides = [cgutils.intp_t(context.get_abi_sizeof(item))]
    for length in reversed(shape[1:]):
        strides.insert(0, builder.mul(strides[0], length))
    array = context.make_array(field)(context, builder)
    # With no owner, so that nothing counts references to it.
    arrayobj.populate_array(array, _at(builder, pointer, start, item), shape, strides, strides[-1], meminfo=None)
    return array._getvalue()


@imputils.lower_setattr_generic(RecordType)
def _write(context: Numba, builder: Numba, signature: Numba, values: Numba, name: str) -> None:
    offset, field = signature.args[0].fields[name]
    if isinstance(field, RecordType | types.Array):
        raise numba.TypingError(f"{name} cannot be replaced; assign to its items or its fields")
    value = context.cast(builder, values[1], signature.args[1], field)
    context.pack_value(builder, field, value, _at(builder, values[0], offset, context.get_data_type(field)))


@templates.infer_global(operator.getitem)
class _Neighbour(templates.AbstractTemplate):
    """The reports of a team's agents lie side by side, so the first stands for them all."""

    def generic(self, given: Numba, keywords: Numba) -> Numba:
        is_ours = (
            isinstance(given[0], RecordType) and "row_size" in given[0].fields and isinstance(given[1], types.Integer)
        )
        return given[0](given[0], types.intp) if is_ours else None


@imputils.lower_builtin(operator.getitem, RecordType, types.Integer)
def _neighbour(context: Numba, builder: Numba, signature: Numba, values: Numba) -> Numba:
    size = _read(context, builder, signature.args[0], values[0], "row_size")
    return _at(builder, values[0], builder.mul(values[1], size))


def reader_of(kind: type[Record]) -> Numba:
    """For kernels: a function from an array of rows of bytes, and an index, to the record in that row."""
    result = type_of(kind)

    def generate(context: Numba, builder: Numba, signature: Numba, values: Numba) -> Numba:
        rows = context.make_array(signature.args[0])(context, builder, values[0])
        return _at(builder, rows.data, builder.mul(values[1], builder.extract_value(rows.strides, 0)))

    reader = intrinsic(lambda _, rows, index: (result(rows, types.intp), generate))
    reader.layout = result.name  # for a kernel's fingerprint
    return reader


@intrinsic
def items_of(_: Numba, record: RecordType) -> Numba:
    """For kernels: the fields of a record whose fields are all alike, by their index."""
    first = next((field for _, field in record.fields.values()), types.boolean)
    return _pointer_to(types.uint8 if first == types.boolean else first, record)


@intrinsic
def words_of(_: Numba, record: RecordType) -> Numba:
    """For kernels: a record's bytes, eight at a time. Its padding is zero."""
    return _pointer_to(types.uint64, record)


def _pointer_to(item: Numba, record: RecordType) -> Numba:
    pointer = types.CPointer(item)
    return pointer(record), lambda context, builder, _, values: builder.bitcast(
        values[0], context.get_value_type(pointer)
    )


@intrinsic
def copy_bytes(_: Numba, target: RecordType, source: RecordType, first: Numba, count: Numba) -> Numba:
    def generate(context: Numba, builder: Numba, signature: Numba, values: Numba) -> None:
        cgutils.raw_memcpy(builder, *(_at(builder, each, values[2]) for each in values[:2]), values[3], 1)

    return types.void(target, source, types.intp, types.intp), generate


@intrinsic
def borrowed(_: Numba, array: Numba) -> Numba:
    """For kernels: the same array with no owner, so that taking a row of it costs no counting of references."""
    return array(array), lambda context, builder, _, values: unowned(context, builder, array, values[0])


@intrinsic
def prefetch(_: Numba, array: Numba, offset: Numba) -> Numba:
    """For kernels: asks the processor to fetch the memory this many bytes into an array. It may lie past the end."""

    def generate(context: Numba, builder: Numba, signature: Numba, values: Numba) -> None:
        data = builder.bitcast(context.make_array(array)(context, builder, values[0]).data, _BYTES)
        kind = ir.FunctionType(ir.VoidType(), [_BYTES, _INT32, _INT32, _INT32])
        hint = builder.module.declare_intrinsic("llvm.prefetch", [_BYTES], kind)
        builder.call(hint, [builder.gep(data, [values[1]]), *map(_INT32, (0, 3, 1))])

    return types.void(array, types.intp), generate


def unowned(context: Numba, builder: Numba, kind: Numba, value: Numba) -> Numba:
    if not isinstance(kind, types.Array):
        return value
    view = context.make_array(kind)(context, builder, value)
    view.meminfo, view.parent = view.meminfo.type(None), view.parent.type(None)
    return view._getvalue()
