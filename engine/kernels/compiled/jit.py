"""How kernels are declared, and the few things that numba has no word for.

Kernels allocate nothing and count no references. A loop writes one line of a tile, which is what
lets the compiler vectorise it.
"""

import inspect
import math
from collections.abc import Callable
from typing import Annotated, Any, get_args, get_origin

import numba
import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic
from numba.np.arrayobj import populate_array

from engine.motion.arrays import Array

TILE = 512
_OPTIONS = {"error_model": "numpy", "_nrt": False, "no_cfunc_wrapper": True}
Compiled = Callable[..., Any]


def _array(dtype: Any, dimensions: int = 1, out: bool = False) -> Any:
    # One of several dimensions may be a view into a table.
    return types.Array(dtype, dimensions, "C" if dimensions == 1 else "A", readonly=not out)


Times = Annotated[Any, _array(types.float64)]
TimesOut = Annotated[Any, _array(types.float64, out=True)]
Doubles = Annotated[Any, _array(types.float64, 2)]
DoublesOut = Annotated[Any, _array(types.float64, 2, out=True)]
DoubleBlocks = Annotated[Any, _array(types.float64, 3)]
Complexes = Annotated[Any, _array(types.complex128)]
Indices = Annotated[Any, _array(types.intp)]
IndexLines = Annotated[Any, _array(types.intp, 2)]
IndexLinesOut = Annotated[Any, _array(types.intp, 2, out=True)]
IndicesOut = Annotated[Any, _array(types.intp, out=True)]
Flags = Annotated[Any, _array(types.boolean)]
FlagLines = Annotated[Any, _array(types.boolean, 2)]
Line = Annotated[Any, _array(types.float32)]
LineOut = Annotated[Any, _array(types.float32, out=True)]
Lines = Annotated[Any, _array(types.float32, 2)]
LinesOut = Annotated[Any, _array(types.float32, 2, out=True)]
Blocks = Annotated[Any, _array(types.float32, 3)]
BlocksOut = Annotated[Any, _array(types.float32, 3, out=True)]


def _numba_type(annotation: Any) -> Any:
    if get_origin(annotation) is tuple:
        return types.Tuple(list(map(_numba_type, get_args(annotation))))
    scalars = {int: types.intp, float: types.float64, bool: types.boolean}
    return scalars.get(annotation) or annotation.__metadata__[0]


def kernel(function: Compiled) -> Compiled:
    """Compile a function now, for the types in its annotations. It lets go of the interpreter."""
    parameters = inspect.signature(function).parameters.values()
    signature = tuple(_numba_type(parameter.annotation) for parameter in parameters)
    cached = bool(numba.config.CACHE_DIR)
    compiled: Compiled = numba.njit([signature], nogil=True, cache=cached, **_OPTIONS)(function)
    return compiled


def part(function: Compiled) -> Compiled:
    """A function for kernels to call. It rounds every operation just as numpy does."""
    compiled: Compiled = numba.njit(function, no_cpython_wrapper=True, **_OPTIONS)
    return compiled


def inline(function: Compiled) -> Compiled:
    """The same for a small function, which must not keep its loop from being vectorised."""
    compiled: Compiled = numba.njit(function, no_cpython_wrapper=True, forceinline=True, **_OPTIONS)
    return compiled


def has_lines(array: Array) -> bool:
    """Whether it is float32 with each line contiguous. Very wide columns are kept the other way."""
    return array.dtype == np.float32 and (array.strides[-1] == 4 or array.shape[-1] < 2)


def _tile_of(column: Any, begin: int, end: int, spare: Any) -> Any:
    """Some rows of a column that may be condensed into one value, which then fills `spare`.

    `spare` must begin with NaN until it is first used.
    """
    if len(column) != 1:
        return column[begin:end]
    if spare[0] != column[0]:
        for i in range(TILE):
            spare[i] = column[0]
    return spare[: end - begin]


# numba lets a function return a view only if it is written out where it is called.
tile_of: Compiled = numba.njit(_tile_of, inline="always")


def _line(_: Any, array: Any, number: Any) -> Any:
    def take(array: Any, number: int) -> Any:
        if array.strides[1] != array.itemsize and array.shape[1] > 1:
            raise ValueError("a kernel was given lines that are not contiguous")
        if not 0 <= number < len(array):
            raise IndexError("a kernel asked for a line that is not there")

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        context.compile_internal(builder, take, types.none(*signature.args), values)
        whole = context.make_array(array)(context, builder, values[0])
        count = cgutils.unpack_tuple(builder, whole.shape)[1]
        data = address_of(builder, whole, values[1])
        return _array_at(context, builder, signature.return_type, data, [count])

    return array.copy(ndim=1, layout="C")(array, types.intp), generate


line: Compiled = intrinsic(_line)
"""`array[number]` of a two-dimensional array, known to the compiler to be contiguous."""


@part
def gather_lines(column: Any, rows: Any, count: int, out: Any) -> None:
    """`out[:, :count] = column[:, rows[:count]]`, with nothing allocated."""
    for number in range(len(column)):
        source, target = line(column, number), line(out, number)
        for i in range(count):
            target[i] = source[np.uintp(rows[i])]


def _scratch(_: Any, dtype: Any, lines: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        item, shape = context.get_data_type(dtype.instance_type), (lines.literal_value, TILE)
        data = cgutils.alloca_once(builder, item, size=math.prod(shape))
        data.align = 64
        sizes = [context.get_constant(types.intp, size) for size in shape]
        return _array_at(context, builder, signature.return_type, data, sizes)

    return types.Array(dtype.instance_type, 2, "C")(dtype, lines), generate


scratch: Compiled = intrinsic(prefer_literal=True)(_scratch)
"""`scratch(dtype, lines)` is a (lines, TILE) array on the stack."""


def address_of(builder: Any, array: Any, index: Any) -> Any:
    """For intrinsics: a pointer to the first byte of `array[index]`."""
    offset = builder.mul(index, cgutils.unpack_tuple(builder, array.strides)[0])
    return builder.gep(builder.bitcast(array.data, cgutils.voidptr_t), [offset])


def _array_at(context: Any, builder: Any, kind: Any, data: Any, shape: list[Any]) -> Any:
    array = context.make_array(kind)(context, builder)
    size = context.get_constant(types.intp, kind.dtype.bitwidth // 8)
    strides = [*(builder.mul(size, length) for length in shape[1:]), size]
    populate_array(array, builder.bitcast(data, array.data.type), shape, strides, size, None)
    return array._getvalue()  # noqa: SLF001


def _fetch(_: Any, array: Any, index: Any, offset: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, values: Any) -> None:
        address = address_of(
            builder, context.make_array(array)(context, builder, values[0]), values[1]
        )
        address = builder.gep(address, [values[2]])
        shape = ir.FunctionType(ir.VoidType(), [address.type, *[cgutils.int32_t] * 3])
        function = builder.module.declare_intrinsic("llvm.prefetch", [address.type], shape)
        # For reading, into every level of cache, as data.
        builder.call(function, [address, *map(cgutils.int32_t, (0, 3, 1))])

    return types.void(array, types.intp, types.intp), generate


prefetch: Compiled = intrinsic(_fetch)
"""`prefetch(array, index, bytes)` asks for memory ahead of its use. It is a hint, not a read."""
