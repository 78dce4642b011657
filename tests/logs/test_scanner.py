import os
import subprocess
import sys
from pathlib import Path

import pytest

from tests.support.helpers import ROOT

OVERRUN = """
import numpy as np
from logmap.logs.scanner.targets import drop_values
data, spans = np.zeros(200, np.uint8), np.zeros(0, np.int64)
# The array is a slice, so that the unchecked run overruns into memory that we own.
drop_values(data[:20], np.array([10 << 32 | 10]), np.array([0]), data, spans, 0)
"""
COMPILATIONS = """
import sys
import numpy as np
from logmap.logs.scanner.targets import drop_values
data, spans = np.zeros(200, np.uint8), np.zeros(0, np.int64)
drop_values(data, np.array([10]), np.array([0]), data, spans, 0)
print(int("numba" in sys.modules))
"""
BUILD = """
import sys, logmap
logmap.build("sample_logs/apache", output=sys.argv[1])
logmap.profile("sample_logs/iis")
print(int("numba" in sys.modules))
"""
CACHE = "from logmap.logs.scanner.cache import cache_folder; print(cache_folder())"
OLD_PROCESSOR = "from llvmlite import binding; binding.get_host_cpu_name = lambda: 'generic'"


def python(*arguments, **variables):
    environment = os.environ | {"LOGMAP_BOUNDSCHECK": "0"} | variables
    command = [sys.executable, *arguments]
    return subprocess.run(command, cwd=ROOT, env=environment, capture_output=True, text=True)


@pytest.mark.slow
def test_a_short_mutation_run_with_bounds_checks():
    result = python("-m", "tests.support.fuzz", "80", "1")
    assert result.stdout.endswith("round 80 passed\n"), result.stderr


@pytest.mark.slow
def test_a_deliberate_overrun_raises_even_when_the_unchecked_cache_is_warm():
    assert python("-c", OVERRUN).returncode == 0
    assert "IndexError" in python("-c", OVERRUN, LOGMAP_BOUNDSCHECK="1").stderr


@pytest.mark.skipif(sys.platform != "linux", reason="other systems keep caches elsewhere")
def test_a_cache_that_others_can_write_is_not_used(tmp_path):
    (tmp_path / "logmap").mkdir()
    (tmp_path / "logmap").chmod(0o777)
    (tmp_path / "temp").mkdir()
    folder = python("-c", CACHE, XDG_CACHE_HOME=str(tmp_path), TMPDIR=str(tmp_path / "temp")).stdout
    assert Path(folder.strip()).is_relative_to(tmp_path / "temp")


@pytest.mark.slow
def test_a_second_process_does_not_even_import_numba(tmp_path):
    assert python("-c", BUILD, tmp_path / "sitemap.xml").returncode == 0
    assert python("-c", BUILD, tmp_path / "sitemap.xml").stdout == "0\n"


@pytest.mark.skipif(sys.platform != "linux", reason="other systems keep caches elsewhere")
@pytest.mark.parametrize(
    "damage",
    [
        pytest.param(lambda content: b"", id="emptied"),
        pytest.param(
            lambda it: it[:999] + bytes([it[999] ^ 1]) + it[1000:],
            id="a bit",
            marks=pytest.mark.slow,
        ),
    ],
)
@pytest.mark.slow
def test_a_damaged_cache_is_rebuilt(tmp_path, damage):
    assert compilations(tmp_path) == 1
    for path in tmp_path.rglob("*.nbc"):
        path.write_bytes(damage(path.read_bytes()))
    assert [compilations(tmp_path), compilations(tmp_path)] == [1, 0]


@pytest.mark.slow
@pytest.mark.skipif(sys.platform != "linux", reason="other systems keep caches elsewhere")
def test_another_processors_code_is_never_run(tmp_path):
    assert [compilations(tmp_path), compilations(tmp_path, OLD_PROCESSOR)] == [1, 1]
    one, other = tmp_path.rglob("*.nbc")
    contents = one.read_bytes(), other.read_bytes()
    other.write_bytes(contents[0])
    one.write_bytes(contents[1])
    assert [compilations(tmp_path), compilations(tmp_path)] == [1, 0]


def compilations(cache, before=""):
    result = python("-c", before + COMPILATIONS, XDG_CACHE_HOME=str(cache))
    assert result.stderr == ""
    return int(result.stdout)
