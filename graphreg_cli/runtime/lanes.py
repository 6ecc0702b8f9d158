"""SIMD vectors and prefetching for compiled kernels, neither of which numba offers.

A row of a block is a few numbers wide. Held as one LLVM vector, it stays in registers while a
node's neighbours are summed, which a loop over the columns does not achieve. In a kernel, `+`, `-`
and `*` work on two such vectors, or on a number at the left and a vector at the right.

Each function here is a numba intrinsic. It receives the types of its arguments, and returns its
signature and a function that emits its instructions. Every `index` is into the flattened array.
"""

import operator
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic, lower_builtin, models, register_model, type_callable

Width = tuple[int, ...]
"""A number of columns, given as the length of a tuple so that it is known at compile time."""


class Lanes(types.Type):
    """The numba type of a vector of `count` floats."""

    def __init__(self, dtype: types.Float, count: int) -> None:
        self.dtype, self.count = dtype, count
        super().__init__(f"Lanes({dtype}, {count})")


@register_model(Lanes)
class _LanesModel(models.PrimitiveModel):
    def __init__(self, manager: Any, lanes: Lanes) -> None:
        element = manager.lookup(lanes.dtype).get_value_type()
        super().__init__(manager, lanes, ir.VectorType(element, lanes.count))


def _define_operator(operation: Any, instruction: str) -> None:
    @type_callable(operation)
    def result_type(context: Any) -> Any:
        return lambda left, right: right if isinstance(right, Lanes) else None

    @lower_builtin(operation, types.Any, Lanes)
    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        (left, right), (left_type, lanes) = arguments, signature.args
        if left_type != lanes:  # It is a number, so copy it into every lane.
            left = context.cast(builder, left, left_type, lanes.dtype)
            left = builder.insert_element(right, left, cgutils.int32_t(0))
            left = builder.shuffle_vector(
                left, left, ir.VectorType(cgutils.int32_t, lanes.count)(None)
            )
        return getattr(builder, instruction)(left, right)


for _name in ("add", "sub", "mul"):
    _define_operator(getattr(operator, _name), f"f{_name}")


@intrinsic
def zeros(_: Any, array: Any, width: Any) -> Any:
    """A vector of zeros, of the array's precision."""
    lanes = Lanes(array.dtype, len(width))
    return lanes(array, width), lambda context, *_: context.get_constant_null(lanes)


@intrinsic
def load(_: Any, array: Any, index: Any, width: Any) -> Any:
    """The vector `array.flat[index : index + len(width)]`."""
    return Lanes(array.dtype, len(width))(array, types.intp, width), _emit_load


@intrinsic
def load_word(_: Any, array: Any, index: Any) -> Any:
    """The eight bytes at an index, aligned or not, as one unsigned integer."""
    return types.uint64(array, types.intp), _emit_load


@intrinsic
def store(_: Any, array: Any, index: Any, value: Any) -> Any:
    """Write a vector or a word, as the reverse of `load` or `load_word`."""

    def emit(context: Any, builder: Any, *call: Any) -> None:
        builder.store(call[1][2], _address(value, context, builder, *call), align=1)

    return types.void(array, types.intp, value), emit


@intrinsic
def prefetch(_: Any, array: Any, index: Any) -> Any:
    """Start fetching an entry into the cache. An index out of bounds is harmless."""

    def emit(context: Any, builder: Any, *call: Any) -> None:
        pointer = _address(types.int8, context, builder, *call)
        # The flags say: for reading, into the nearest cache, and as data rather than code.
        arguments = [pointer, *map(cgutils.int32_t, (0, 3, 1))]
        kind = ir.FunctionType(ir.VoidType(), [argument.type for argument in arguments])
        function = builder.module.declare_intrinsic("llvm.prefetch", [pointer.type], kind)
        builder.call(function, arguments)

    return types.void(array, types.intp), emit


def _emit_load(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    pointer = _address(signature.return_type, context, builder, signature, arguments)
    return builder.load(pointer, align=1)


def _address(pointee: Any, context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    """A typed pointer into an array, for a call whose first arguments are it and an index."""
    data = context.make_array(signature.args[0])(context, builder, arguments[0]).data
    address = builder.gep(data, [arguments[1]])
    return builder.bitcast(address, context.get_value_type(pointee).as_pointer())
