"""The LLVM instructions that replace the functions of `machine.py`."""

import platform
from collections.abc import Callable
from functools import partial, wraps
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import lower_builtin, type_callable

from logmap.logs.scanner import machine
from logmap.logs.scanner.jit import CHECKED
from logmap.logs.scanner.machine import STRIDE

Emitters = dict[Callable[..., int], Callable[..., Any]]

I1, I8, I16, I32, I64, I128 = (ir.IntType(bits) for bits in (1, 8, 16, 32, 64, 128))


def _lane_bits(builder: Any, lanes: Any) -> Any:
    """One bit for each of 64 truth values."""
    if platform.machine().lower() not in ("aarch64", "arm64"):
        return builder.bitcast(lanes, I64)
    # ARM has no such instruction, and LLVM's substitute is three times slower than adding pairs.
    vector = ir.VectorType(I8, 64)
    bits = builder.and_(builder.sext(lanes, vector), vector([1 << n % 8 for n in range(64)]))
    parts = [
        builder.shuffle_vector(bits, bits, ir.VectorType(I32, 16)(list(range(start, start + 16))))
        for start in range(0, 64, 16)
    ]
    kind = ir.FunctionType(parts[0].type, [parts[0].type] * 2)
    add = cgutils.get_or_insert_function(builder.module, kind, "llvm.aarch64.neon.addp.v16i8")
    sums = builder.call(add, [builder.call(add, parts[:2]), builder.call(add, parts[2:])])
    words = builder.bitcast(builder.call(add, [sums, sums]), ir.VectorType(I64, 2))
    return builder.extract_element(words, I32(0))


def _load(builder: Any, address: Any, kind: Any) -> Any:
    return builder.load(builder.bitcast(address, kind.as_pointer()), align=1)


def _equal_lanes(builder: Any, address: Any, value: Any, lanes: int) -> Any:
    vector = ir.VectorType(I8, lanes)
    first = builder.insert_element(vector(None), builder.trunc(value, I8), I32(0))
    repeated = builder.shuffle_vector(first, first, ir.VectorType(I32, lanes)(None))
    return builder.icmp_unsigned("==", _load(builder, address, vector), repeated)


def _emit_first_match(builder: Any, address: Any, value: Any) -> Any:
    # Narrowing each lane to four bits is one instruction on ARM, which has no lane mask.
    lanes = builder.sext(_equal_lanes(builder, address, value, 16), ir.VectorType(I8, 16))
    pairs = ir.VectorType(I16, 8)
    shifted = builder.lshr(builder.bitcast(lanes, pairs), pairs([4] * 8))
    nibbles = builder.bitcast(builder.trunc(shifted, ir.VectorType(I8, 8)), I64)
    return builder.lshr(builder.cttz(nibbles, I1(0)), I64(2))


def _emit_prefetch(builder: Any, address: Any, offset: Any, locality: int = 3) -> Any:
    pointer = builder.gep(builder.bitcast(address, I8.as_pointer()), [offset])
    kind = ir.FunctionType(ir.VoidType(), [pointer.type, I32, I32, I32])
    function = cgutils.get_or_insert_function(builder.module, kind, "llvm.prefetch.p0")
    builder.call(function, [pointer, I32(0), I32(locality), I32(1)])
    return offset


def _emit_store(builder: Any, address: Any, value: Any) -> Any:
    builder.store(value, builder.bitcast(address, I64.as_pointer()), align=1)
    return value


def _emit_equal_bits(builder: Any, left: Any, left_at: Any, right: Any, right_at: Any) -> Any:
    vectors = (
        _load(builder, builder.gep(data, [at]), ir.VectorType(I8, STRIDE))
        for data, at in ((left, left_at), (right, right_at))
    )
    lanes = builder.icmp_unsigned("==", *vectors)
    places = ir.VectorType(I32, 64)([min(place, STRIDE) for place in range(64)])
    return _lane_bits(builder, builder.shuffle_vector(lanes, lanes.type(None), places))


def _emit_high_product(builder: Any, left: Any, right: Any) -> Any:
    product = builder.mul(builder.zext(left, I128), builder.zext(right, I128))
    return builder.trunc(builder.lshr(product, I128(64)), I64)


def _on_element(emit: Callable[..., Any]) -> Callable[..., Any]:
    """Give `emit` an element's address in place of an array and an index."""
    return lambda builder, data, index, *rest: emit(builder, builder.gep(data, [index]), *rest)


def _replace(function: Callable[..., int], emit: Callable[..., Any]) -> None:
    """Compile calls as `emit(builder, *arguments)`, where an array is a pointer to its data."""

    @wraps(function)
    def typer(*kinds: Any) -> Any:
        return types.int64(*(it if isinstance(it, types.Array) else types.int64 for it in kinds))

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        arguments = (
            context.make_array(kind)(context, builder, value).data
            if isinstance(kind, types.Array)
            else value
            for kind, value in zip(signature.args, values, strict=True)
        )
        return emit(builder, *arguments)

    type_callable(function)(lambda _: typer)
    lower_builtin(function, types.VarArg(types.Any))(generate)


_ON_MEMORY: Emitters = {
    machine.load: _on_element(
        lambda builder, at, mask: builder.and_(_load(builder, at, I64), mask)
    ),
    machine.load_item: _on_element(lambda builder, at, mask: builder.and_(builder.load(at), mask)),
    machine.store: _on_element(_emit_store),
    machine.first_match: _on_element(_emit_first_match),
    machine.match_bits: _on_element(
        lambda builder, at, value: _lane_bits(builder, _equal_lanes(builder, at, value, 64))
    ),
    machine.equal_bits: _emit_equal_bits,
    machine.prefetch: _on_element(_emit_prefetch),
    machine.prefetch_far: _on_element(partial(_emit_prefetch, locality=2)),
}
REPLACED: Emitters = {
    machine.lowest_bit: lambda builder, bits: builder.cttz(bits, I1(0)),
    machine.low_product: lambda builder, left, right: builder.mul(left, right),
    machine.high_product: _emit_high_product,
    **({} if CHECKED else _ON_MEMORY),
}

for each in REPLACED.items():
    _replace(*each)
