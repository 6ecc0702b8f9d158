"""Processor instructions that numba has no words for.

A row of a block is a few numbers wide. Held as one LLVM vector, it stays in registers while a
node's neighbours are summed, which a loop over columns does not achieve.
"""

from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic, models, register_model


class Lanes(types.Type):
    def __init__(self, dtype: types.Float, count: int) -> None:
        self.dtype, self.count = dtype, count
        super().__init__(f"Lanes({dtype}, {count})")


@register_model(Lanes)
class _LanesModel(models.PrimitiveModel):
    def __init__(self, manager: Any, lanes: Lanes) -> None:
        element = manager.lookup(lanes.dtype).get_value_type()
        super().__init__(manager, lanes, ir.VectorType(element, lanes.count))


@intrinsic
def zeros(_: Any, array: Any, width: Any) -> Any:
    """As many zeros of the array's type as the tuple `width` is long."""
    lanes = Lanes(array.dtype, len(width))

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return ir.Constant(context.get_value_type(lanes), None)

    return lanes(array, width), emit


@intrinsic
def load(_: Any, array: Any, index: Any, width: Any) -> Any:
    """`array.flat[index : index + len(width)]`."""
    lanes = Lanes(array.dtype, len(width))

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        pointer = _address(context, builder, signature, arguments, context.get_value_type(lanes))
        return builder.load(pointer, align=1)

    return lanes(array, types.intp, width), emit


@intrinsic
def store(_: Any, array: Any, index: Any, lanes: Any) -> Any:
    """The reverse of `load`."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        pointer = _address(context, builder, signature, arguments, arguments[2].type)
        builder.store(arguments[2], pointer, align=1)

    return types.void(array, types.intp, lanes), emit


@intrinsic
def add_scaled(_: Any, total: Any, factor: Any, lanes: Any) -> Any:
    """total + factor · lanes. The factor is one number, or one for each lane."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        total, factor, lanes = arguments
        if factor.type != lanes.type:
            first_lane = ir.Constant(ir.VectorType(cgutils.int32_t, lanes.type.count), None)
            factor = builder.insert_element(lanes, factor, cgutils.int32_t(0))
            factor = builder.shuffle_vector(factor, factor, first_lane)
        return builder.fadd(total, builder.fmul(factor, lanes))

    return total(total, factor if factor == total else total.dtype, lanes), emit


@intrinsic
def word(_: Any, array: Any, index: Any) -> Any:
    """The eight bytes at `array.flat[index]`, aligned or not, as one number."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        pointer = _address(context, builder, signature, arguments, ir.IntType(64))
        return builder.load(pointer, align=1)

    return types.uint64(array, types.intp), emit


@intrinsic
def prefetch(_: Any, array: Any, index: Any) -> Any:
    """Start fetching `array.flat[index]` into the cache."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        pointer = _address(context, builder, signature, arguments, cgutils.int8_t)
        to_read, keep_close, as_data = map(cgutils.int32_t, (0, 3, 1))
        kind = ir.FunctionType(ir.VoidType(), [pointer.type, *[cgutils.int32_t] * 3])
        function = builder.module.declare_intrinsic("llvm.prefetch", [pointer.type], kind)
        builder.call(function, [pointer, to_read, keep_close, as_data])

    return types.void(array, types.intp), emit


def _address(context: Any, builder: Any, signature: Any, arguments: Any, pointee: Any) -> Any:
    data = context.make_array(signature.args[0])(context, builder, arguments[0]).data
    return builder.bitcast(builder.gep(data, [arguments[1]]), pointee.as_pointer())
