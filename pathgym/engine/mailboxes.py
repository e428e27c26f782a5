"""For kernels on several threads: the reads and writes by which one hands work to another."""

from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

from pathgym.engine.pointers import Numba, unowned


@intrinsic
def latest(_: Numba, array: Numba, index: Numba) -> Numba:
    """For kernels: an item of an int64 array that another thread writes, read anew each time."""

    def generate(context: Numba, builder: Numba, signature: Numba, values: Numba) -> Numba:
        return builder.load_atomic(_item(context, builder, array, values), "acquire", 8)

    return types.int64(array, types.intp), generate


@intrinsic
def publish(_: Numba, array: Numba, index: Numba, value: Numba) -> Numba:
    """For kernels: writes an item that another thread reads by `latest`, which then also sees all earlier writes."""

    def generate(context: Numba, builder: Numba, signature: Numba, values: Numba) -> None:
        builder.store_atomic(values[2], _item(context, builder, array, values), "release", 8)

    return types.void(array, types.intp, types.int64), generate


@intrinsic
def write_tuple(_: Numba, array: Numba, index: Numba, items: Numba) -> Numba:
    """For kernels: leaves numbers and arrays in an array, for `read_tuple`. It does not keep those arrays alive."""

    def generate(context: Numba, builder: Numba, signature: Numba, values: Numba) -> None:
        parts = zip(items, cgutils.unpack_tuple(builder, values[2]), strict=True)
        packed = context.make_tuple(builder, items, [unowned(context, builder, *part) for part in parts])
        builder.store(packed, builder.bitcast(_item(context, builder, array, values), packed.type.as_pointer()))

    return types.void(array, types.intp, items), generate


@intrinsic
def read_tuple(_: Numba, array: Numba, index: Numba, like: Numba) -> Numba:
    def generate(context: Numba, builder: Numba, signature: Numba, values: Numba) -> Numba:
        return builder.load(builder.bitcast(_item(context, builder, array, values), values[2].type.as_pointer()))

    return like(array, types.intp, like), generate


def _item(context: Numba, builder: Numba, array: Numba, values: Numba) -> Numba:
    return builder.gep(context.make_array(array)(context, builder, values[0]).data, [values[1]])
