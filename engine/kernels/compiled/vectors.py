"""SIMD vectors of float32, for a loop with more lines than the compiler will vectorise itself."""

import operator
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic, lower_builtin, models, register_model, type_callable

from engine.kernels.compiled.jit import Compiled, address_of

LANES = 16
_VECTOR = ir.VectorType(ir.FloatType(), LANES)
_Vector = type("_Vector", (types.Type,), {"__module__": __name__})
_vector = _Vector("keyframe vector")
register_model(_Vector)(lambda manager, kind: models.PrimitiveModel(manager, kind, _VECTOR))


def _define(operation: Any, instruction: str) -> None:
    type_callable(operation)(lambda _: lambda a, b: _vector if a == b == _vector else None)
    lower_builtin(operation, _Vector, _Vector)(
        lambda context, builder, signature, values: getattr(builder, instruction)(*values)
    )


_define(operator.add, "fadd")
_define(operator.sub, "fsub")
_define(operator.mul, "fmul")


def _pointer(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    array, (number, row) = (
        context.make_array(signature.args[0])(context, builder, values[0]),
        values[1:3],
    )
    if context.enable_boundscheck:
        lines, rows = cgutils.unpack_tuple(builder, array.shape)
        for index, size in (
            (number, lines),
            (row, rows),
            (builder.add(row, row.type(LANES - 1)), rows),
        ):
            cgutils.do_boundscheck(context, builder, index, size)
    start = address_of(builder, array, number)
    return builder.bitcast(
        builder.gep(builder.bitcast(start, array.data.type), [row]), _VECTOR.as_pointer()
    )


def _load(_: Any, array: Any, number: Any, row: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return builder.load(_pointer(context, builder, signature, values), align=4)

    return _vector(array, types.intp, types.intp), generate


def _store(_: Any, array: Any, number: Any, row: Any, vector: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, values: Any) -> None:
        builder.store(values[3], _pointer(context, builder, signature, values), align=4)

    return types.void(array, types.intp, types.intp, _vector), generate


def _ones(_: Any) -> Any:
    return _vector(), lambda *_: _VECTOR([1.0] * LANES)


load: Compiled = intrinsic(_load)
"""`load(lines, number, row)` is `lines[number, row : row + LANES]`, of contiguous lines."""
store: Compiled = intrinsic(_store)
"""`store(lines, number, row, vector)` writes there."""
ones: Compiled = intrinsic(_ones)
