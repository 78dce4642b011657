"""Every member is read, no cut goes unnoticed, and a bomb takes little memory."""

import bz2
import gzip
import lzma
import random
import struct
import tracemalloc
import zlib

import pytest
import zstandard

from logmap.errors import DamagedInputError, TooLargeError
from logmap.files import seekable
from logmap.files.source import find_source
from logmap.files.streams import Sizes, chunks
from logmap.files.text import read_bytes, read_chunks
from tests.support.helpers import write

TEXT = random.Random(1).randbytes(300_000).hex().encode()


def read(packed):
    return read_bytes(find_source(str(write("packed", packed))))


def skippable(content, kind=0):
    """By RFC 8878, section 3.1.2."""
    return struct.pack("<II", 0x184D2A50 + kind, len(content)) + content


def streamed(content):
    """A frame as a pipe through zstd makes it: with a checksum, and with no size in its header."""
    compressor = zstandard.ZstdCompressor(write_checksum=True).compressobj()
    return compressor.compress(content) + compressor.flush()


@pytest.mark.parametrize("kind", [0, 15])
def test_zstd_frames_are_joined_and_skippable_ones_passed_over(kind):
    frames = [
        skippable(b"size", kind),
        zstandard.compress(TEXT),
        zstandard.compress(b""),
        skippable(TEXT),
        streamed(b"end"),
        skippable(b""),
    ]
    assert read(b"".join(frames)) == TEXT + b"end"


@pytest.mark.parametrize(
    "compress", [gzip.compress, zstandard.compress, streamed, bz2.compress, lzma.compress]
)
def test_a_cut_at_any_byte_of_the_last_member_is_noticed(compress):
    member = compress(TEXT[:60])
    assert read(member * 2) == TEXT[:60] * 2
    for length in range(1, len(member)):
        with pytest.raises(DamagedInputError):
            read(member + member[:length])


@pytest.mark.parametrize("ahead", [False, True])
@pytest.mark.parametrize("ending", ["cut", "checksum", "garbage"])
def test_all_that_precedes_damage_to_gzip_is_read(ending, ahead, monkeypatch):
    monkeypatch.setattr(seekable, "READING", Sizes(part=1000, request=1000))
    packed = gzip.compress(b"start") + bytes(300_000) + gzip.compress(TEXT, 1)
    damaged = {
        "cut": packed[:-1000],
        "checksum": packed[:-8] + b"oops" + packed[-4:],
        "garbage": packed + b"secret",
    }[ending]
    expected = TEXT
    if ending == "cut":
        expected = zlib.decompressobj(31).decompress(gzip.compress(TEXT, 1)[:-1000])
    parts = []
    source = find_source(str(write("packed", damaged)))
    with pytest.raises(DamagedInputError) as raised, source.open(ahead=ahead) as stream:
        parts.extend(chunks(stream, 77_777))
    assert b"".join(parts) == b"start" + expected
    assert "b'" not in str(raised.value)


def test_a_cut_in_a_skippable_frame_is_noticed():
    with pytest.raises(DamagedInputError, match="ends in the middle of its zstd data"):
        read(streamed(TEXT) + skippable(b"index")[:-1])


def test_the_zstd_blocks_before_a_cut_are_read():
    parts = []
    source = find_source(str(write("cut", streamed(TEXT)[:-1000])))
    with pytest.raises(DamagedInputError):
        parts.extend(read_chunks(source))
    assert b"".join(parts) == TEXT[: len(TEXT) - len(TEXT) % zstandard.BLOCKSIZE_MAX]


def test_a_wrong_zstd_checksum_is_damage():
    with pytest.raises(DamagedInputError, match="damaged zstd data"):
        read(streamed(TEXT)[:-4] + b"oops")


@pytest.mark.slow
def test_a_zstd_bomb_is_read_in_bounded_memory():
    with zstandard.open("bomb", "wb") as file:
        for _ in range(1024):
            file.write(bytes(1 << 20))
    tracemalloc.start()
    try:
        with find_source("bomb").open(ahead=True) as stream:
            size = sum(map(len, chunks(stream)))
        _, peak = tracemalloc.get_traced_memory()
    finally:
        tracemalloc.stop()
    assert size == 1 << 30
    assert peak < 100 << 20


def test_a_limit_is_exact():
    source = find_source(str(write("packed", gzip.compress(TEXT))))
    assert b"".join(read_chunks(source, len(TEXT))) == TEXT
    with pytest.raises(TooLargeError):
        list(read_chunks(source, len(TEXT) - 1))
