"""Runs the targets of a module of this package, each in a process of its own, since libFuzzer never returns."""

import argparse
import subprocess
import sys
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import NamedTuple

FINDINGS = Path("build/fuzz")


class Target(NamedTuple):
    check: Callable[[bytes], object]
    """Raises if the input shows a fault."""
    seeds: Iterable[bytes | str]


def main(targets: dict[str, Target]) -> None:
    """The command line of a module that has these targets, by name."""
    parser = argparse.ArgumentParser(description=sys.modules["__main__"].__doc__)
    parser.add_argument("names", nargs="*", help=f"of {', '.join(targets)}; by default all")
    parser.add_argument("--seconds", type=int, default=20, help="for each target")
    arguments = parser.parse_args()
    names = [name for name in targets if name in (arguments.names or targets)]
    if len(names) == 1:
        _fuzz(names[0], targets[names[0]], arguments.seconds)
    command = [sys.executable, "-m", sys.modules["__main__"].__spec__.name, f"--seconds={arguments.seconds}"]
    if failed := [name for name in names if subprocess.run([*command, name]).returncode]:
        sys.exit(f"Faults in {', '.join(failed)}. The inputs are in {FINDINGS}.")


def _fuzz(name: str, target: Target, seconds: int) -> None:
    import atheris

    corpus = FINDINGS / name
    corpus.mkdir(parents=True, exist_ok=True)
    for number, seed in enumerate(target.seeds):
        (corpus / f"seed-{number}").write_bytes(seed.encode() if isinstance(seed, str) else seed)
    _instrument(("docindex.formats", "docindex.search"))
    limits = [f"-max_total_time={seconds}", "-timeout=5", "-max_len=8192", "-verbosity=0", "-print_final_stats=1"]
    print(f"Fuzzing {name}", flush=True)
    atheris.Setup([name, str(corpus), f"-artifact_prefix={corpus}-", *limits], target.check)
    atheris.Fuzz()


def _instrument(packages: tuple[str, ...]) -> None:
    """Makes the functions of these packages report their coverage. `atheris.instrument_all` would take minutes."""
    import gc
    from types import FunctionType

    import atheris

    for function in [one for one in gc.get_objects() if type(one) is FunctionType]:
        if function.__globals__.get("__name__", "").startswith(packages) and "<locals>" not in function.__qualname__:
            atheris.instrument_func(function)
