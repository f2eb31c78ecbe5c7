import os
import re
import subprocess
import sys

import pytest

from docindex.errors import InputError
from docindex.formats import isolation
from docindex.formats.isolation import isolated


def test_a_worker_is_another_process_and_is_used_again():
    assert isolated(os.getpid, size=0) == isolated(os.getpid, size=0) != os.getpid()


def test_what_a_parser_prints_does_no_harm():
    assert isolated(os.write, 1, b"noise", size=0) == 5


def test_a_crash_is_an_error_and_the_next_call_works():
    with pytest.raises(InputError, match="crashed"):
        isolated(os._exit, 70, size=0)
    assert isolated(abs, -1, size=0) == 1


def test_a_hang_in_native_code_is_ended(monkeypatch):
    monkeypatch.setattr(isolation, "seconds_for", lambda size: 0.2)
    with pytest.raises(InputError, match="did not finish"):
        isolated(re.match, "(a+)+b", "a" * 60, size=0)


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux enforces the limit")
def test_memory_is_capped():
    with pytest.raises(InputError, match="more than 2,048 MB"):
        isolated(bytes, 3 << 30, size=0)


def test_a_script_needs_no_main_guard(tmp_path):
    script = tmp_path / "script.py"
    script.write_text("from docindex.formats.isolation import isolated\nprint(isolated(abs, -3, size=0))")
    assert subprocess.run([sys.executable, script], capture_output=True, text=True, check=True).stdout == "3\n"
