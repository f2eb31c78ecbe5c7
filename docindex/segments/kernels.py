"""Kernels: loops over arrays that run as machine code, without the interpreter's lock.

A kernel is a plain function of integers and flat arrays, which it only indexes. It allocates nothing, and its integers
fit in 63 bits. It runs as it is written until the process has had enough work to repay loading machine code.

numba compiles a kernel once for each installation. The code is cached here and not by numba, whose own cache takes
0.7 s and 130 MB to load, where llvmlite alone takes a twentieth of that time.
"""

import ctypes
import inspect
import threading
from array import array
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import wraps
from operator import attrgetter
from pathlib import Path
from typing import Annotated, Any, NamedTuple, TypeVar, cast, get_args

import numpy as np
import xxhash
from numpy.typing import NDArray


class _Pointer(NamedTuple):
    item_type: np.dtype[Any]
    to_rows: bool = False


# Each of these may also be given as a `Pinned` array, or as one of the `array` module.
Bytes = Annotated[NDArray[Any], _Pointer(np.dtype(np.uint8))]
Int32s = Annotated[NDArray[Any], _Pointer(np.dtype(np.int32))]
Int64s = Annotated[NDArray[Any], _Pointer(np.dtype(np.int64))]
Float64s = Annotated[NDArray[Any], _Pointer(np.dtype(np.float64))]

# And these are lists of `Pinned` arrays.
Int64Rows = Annotated[Any, _Pointer(np.dtype(np.int64), to_rows=True)]
Float32Rows = Annotated[Any, _Pointer(np.dtype(np.float32), to_rows=True)]

Function = TypeVar("Function", bound=Callable[..., int])

UNCOMPILED_STEPS = 50_000
"""So many steps of uncompiled kernels take about as long as loading the compiled ones."""

_DIGEST_BYTES = 16
_ALWAYS_THERE = "llvm.", "mem", "str"
"""How the names of LLVM's own functions start, and of those of the C library that it puts in the place of loops."""

_first_byte: Callable[[Any], ctypes.c_char] = ctypes.c_char.from_buffer
_address_of_pinned = attrgetter("address")
_steps = 0
_loaded: dict[Callable[..., int], Callable[..., int]] = {}
_loading = threading.Lock()


def kernel(function: Function) -> Function:
    """The function's first argument is about how many steps it takes, and its result is an integer.

    The constants and functions that it uses must be in its own file, since only a change there renews the cache.
    """
    pointers = [(at, pointer.item_type) for at, pointer in enumerate(_pointers(function)) if pointer]

    @wraps(function)
    def run(*arguments: Any) -> int:
        global _steps
        _steps += arguments[0]
        if _steps <= UNCOMPILED_STEPS:
            return function(*map(_for_python, arguments))
        if function not in _loaded:
            with _loading:
                _loaded[function] = _loaded.get(function) or _load(function)
        passed = [*arguments]
        for at, item_type in pointers:  # A function for this would make a query a twentieth slower.
            kind = type(argument := passed[at])
            if kind is Pinned:
                passed[at] = argument.address
            elif kind is array:
                passed[at] = argument.buffer_info()[0]
            elif kind is list:
                passed[at] = array("Q", map(_address_of_pinned, argument)).tobytes()
            else:
                passed[at] = _address(argument, item_type)
        return _loaded[function](*passed)

    return cast(Function, run)


class Pinned:
    """An array that is given to kernels again and again. Finding its address takes longer than a small kernel."""

    __slots__ = ("address", "items")

    def __init__(self, items: NDArray[Any]) -> None:
        self.items, self.address = items, _address(items, items.dtype)


def _for_python(argument: Any) -> Any:
    """The items of a memoryview are Python's numbers, which are quicker than numpy's."""
    if type(argument) is list:
        return list(map(_for_python, argument))
    items = argument.items if type(argument) is Pinned else argument
    return items.data if isinstance(items, np.ndarray) else items


def _address(items: NDArray[Any], item_type: np.dtype[Any]) -> int:
    flags = items.flags
    if items.dtype != item_type or not flags.c_contiguous:
        raise TypeError(f"A kernel needs a contiguous array of {item_type}.")
    # numpy's own way takes three times as long.
    return ctypes.addressof(_first_byte(items)) if flags.writeable and items.size else items.ctypes.data


def _load(function: Callable[..., int]) -> Callable[..., int]:
    import llvmlite.binding as llvm

    name = _unique_name(function)
    code = _read_cache(name) or _compile(function, name)
    engine = llvm.create_mcjit_compiler(llvm.parse_assembly(""), _target_machine())
    engine.add_object_file(llvm.ObjectFileRef.from_data(code))
    engine.finalize_object()
    types = [ctypes.c_void_p if pointer else ctypes.c_int64 for pointer in _pointers(function)]
    compiled: Any = ctypes.CFUNCTYPE(ctypes.c_int64, *types)(engine.get_function_address(name))
    compiled.engine = engine  # It owns the code's memory.
    return cast(Callable[..., int], compiled)


def _compile(function: Callable[..., int], name: str) -> bytes:
    """An object file with the kernel as a C function of this name. It is cached unless it calls into numba."""
    import llvmlite.binding as llvm
    import numba
    from numba.extending import register_jitable

    for helper in _helpers(function):
        register_jitable(forceinline=True)(helper)
    types = [_numba_type(pointer) if pointer else numba.int64 for pointer in _pointers(function)]
    # A program may have set NUMBA_DISABLE_JIT for its own code, and helpers could then not be compiled.
    was_disabled, numba.config.DISABLE_JIT = numba.config.DISABLE_JIT, False
    try:
        compiled = numba.cfunc(numba.int64(*types), error_model="numpy", forceinline=True)(function)
    finally:
        numba.config.DISABLE_JIT = was_disabled
    module = llvm.parse_assembly(compiled.inspect_llvm())
    module.get_function(compiled.native_name).name = name
    code: bytes = _target_machine().emit_object(module)
    if all(one.name.startswith(_ALWAYS_THERE) for one in module.functions if one.is_declaration):
        _write_cache(name, code)
    return code


def _helpers(function: Callable[..., Any]) -> set[Callable[..., Any]]:
    called = set(filter(inspect.isfunction, inspect.getclosurevars(function).globals.values()))
    return called.union(*map(_helpers, called))


def _numba_type(pointer: _Pointer) -> Any:
    import numba

    row = numba.types.CPointer(numba.from_dtype(pointer.item_type))
    return numba.types.CPointer(row) if pointer.to_rows else row


def _pointers(function: Callable[..., int]) -> list[_Pointer | None]:
    """For each parameter, what it points to, or None for an integer."""
    annotations = [parameter.annotation for parameter in inspect.signature(function).parameters.values()]
    return [None if annotation is int else get_args(annotation)[1] for annotation in annotations]


def _target_machine() -> Any:
    """Any processor of this architecture, so that machines can share a cache."""
    import llvmlite.binding as llvm

    llvm.initialize_native_target()
    llvm.initialize_native_asmprinter()
    return llvm.Target.from_triple(llvm.get_process_triple()).create_target_machine(opt=3, jit=True)


def _unique_name(function: Callable[..., int]) -> str:
    import llvmlite
    import llvmlite.binding as llvm

    sources = Path(inspect.getfile(function)).read_bytes() + Path(__file__).read_bytes()
    digest = xxhash.xxh3_64_hexdigest(sources + f"{llvmlite.__version__} {llvm.get_process_triple()}".encode())
    return f"{function.__name__.strip('_')}_{digest}"


def _cache_files(name: str) -> Iterator[Path]:
    """Beside Python's bytecode, or for an installation that cannot be written to, in the user's own cache."""
    yield Path(__file__).with_name("__pycache__") / f"{name}.o"
    import platformdirs

    with suppress(RuntimeError):  # The user has no home.
        if (folder := platformdirs.user_cache_path("docindex")).is_absolute():
            yield folder / f"{name}.o"


def _read_cache(name: str) -> bytes | None:
    """A file starts with a digest of its code, so one that is damaged or still being written is passed over."""
    for file in _cache_files(name):
        with suppress(OSError):
            data = file.read_bytes()
            if data[:_DIGEST_BYTES] == xxhash.xxh3_128_digest(data[_DIGEST_BYTES:]):
                return data[_DIGEST_BYTES:]
    return None


def _write_cache(name: str, code: bytes) -> None:
    for file in _cache_files(name):
        with suppress(OSError):
            file.parent.mkdir(parents=True, exist_ok=True)
            file.write_bytes(xxhash.xxh3_128_digest(code) + code)
            return
