"""End a text early while it is looked up. A pass of its own would wait for each line's memory."""

from logmap.logs.scanner.jit import inline
from logmap.logs.scanner.machine import Bytes, load
from logmap.logs.scanner.spans import find
from logmap.logs.scanner.values import is_digit

DOT = ord(".")
WHOLE = 0
BEFORE_LAST_NUMBER = -1
"""After the dot, in a text that ends with a dot and up to three digits."""


def before(stop: bytes, skip: int = 0) -> int:
    """The ending before the first `stop` that follows `skip` bytes."""
    return skip << 8 | ord(stop)


@inline
def length_to(data: Bytes, at: int, length: int, ending: int) -> int:
    if ending > 0 and length > ending >> 8:
        return find(data, at + (ending >> 8), at + length, ending & 0xFF) - at
    if ending < 0 and length >= 4:
        end = load(data, at + length - 4, 0xFFFFFFFF)
        one = int(is_digit(end >> 24))
        two = one & is_digit(end >> 16 & 0xFF)
        digits = one + two + (two & is_digit(end >> 8 & 0xFF))
        return length - digits * (end >> 24 - 8 * digits & 0xFF == DOT)
    return length
