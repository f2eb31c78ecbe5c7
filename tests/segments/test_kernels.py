import subprocess
import sys

import numpy as np
import pytest

from docindex.segments import kernels
from docindex.segments.kernels import Int32s, kernel

ADD = """
import sys
from docindex import Document, Index
with Index(":memory:", create=True) as index:
    index.add([Document("a", "An owl reads max_wal_size. " * int(sys.argv[1]), fields={"kind": "bird"})])
    print(len(index.query("owl")), *sorted({"llvmlite", "numba", "pyarrow"} & sys.modules.keys()))
"""


@kernel
def total(count: int, values: Int32s) -> int:
    result = 0
    for at in range(count):
        result += item(values, at)
    return result


def item(values, at):
    return values[at]


def imports_of_adding(sentences):
    return subprocess.run([sys.executable, "-c", ADD, str(sentences)], capture_output=True, check=True).stdout.split()


def test_a_small_add_loads_no_machine_code():
    assert imports_of_adding(10) == [b"1"]


def test_a_large_add_needs_numba_only_the_first_time():
    assert imports_of_adding(5000)[:2] == [b"1", b"llvmlite"]
    assert imports_of_adding(5000) == [b"1", b"llvmlite"]


@pytest.fixture
def compilations(monkeypatch):
    done, compile_ = [], kernels._compile
    monkeypatch.setattr(kernels, "UNCOMPILED_STEPS", -1)
    monkeypatch.setattr(kernels, "_compile", lambda *given: done.append(1) or compile_(*given))
    monkeypatch.setattr(kernels, "_loaded", {})
    return done


def total_loaded_anew(count):
    kernels._loaded.clear()
    return total(count, np.arange(count, dtype=np.int32))


def test_the_cache_passes_over_a_folder_that_cannot_be_written_and_a_damaged_file(compilations, monkeypatch, tmp_path):
    (tmp_path / "file").touch()
    files = [tmp_path / "file" / "total.o", tmp_path / "cache" / "total.o"]
    monkeypatch.setattr(kernels, "_cache_files", lambda name: files)
    assert (total_loaded_anew(5), total_loaded_anew(4), len(compilations)) == (10, 6, 1)
    files[1].write_bytes(files[1].read_bytes()[:-9])
    assert (total_loaded_anew(5), total_loaded_anew(4), len(compilations)) == (10, 6, 2)
    del files[1]
    assert (total_loaded_anew(5), len(compilations)) == (10, 3)


def test_a_kernel_is_compiled_though_the_program_has_turned_numba_off(compilations, monkeypatch):
    monkeypatch.setattr("numba.config.DISABLE_JIT", True)
    monkeypatch.setattr(kernels, "_cache_files", lambda name: [])
    monkeypatch.setitem(globals(), "item", lambda values, at: 2 * values[at])  # numba has not seen this one yet.
    assert total_loaded_anew(5) == 20


@pytest.mark.parametrize("values", [np.arange(5), np.arange(10, dtype=np.int32)[::2]], ids=["wide", "strided"])
def test_machine_code_is_not_given_an_array_that_it_would_misread(values, monkeypatch):
    monkeypatch.setattr(kernels, "UNCOMPILED_STEPS", -1)
    with pytest.raises(TypeError, match="contiguous array of int32"):
        total(5, values)
