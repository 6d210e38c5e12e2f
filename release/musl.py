"""Builds for a musl target with a toolchain that does not have it.

rustup's target brings the standard library, musl and an unwinder. Here the first and the last are compiled from the
toolchain's `rust-src`, and musl is Debian's `musl-dev`. The result is the same kind of program: a static PIE.
"""

import shutil
import sys
import tempfile
from pathlib import Path

from programs import output, run

MUSL_FILES = ["crt1.o", "rcrt1.o", "crti.o", "crtn.o", "libc.a"]
GCC_FILES = ["crtbegin.o", "crtbeginS.o", "crtend.o", "crtendS.o"]
UNWINDER_SOURCES = [
    "libunwind.cpp",
    "UnwindLevel1.c",
    "UnwindLevel1-gcc-ext.c",
    "UnwindRegistersRestore.S",
    "UnwindRegistersSave.S",
]
UNWINDER_FLAGS = ["-O2", "-fPIC", "-funwind-tables", "-DNDEBUG", "-D_LIBUNWIND_IS_NATIVE_ONLY", "-D_GNU_SOURCE"]
# C code calls helpers that a standard library built from source lacks. gcc's library has them, and calls musl in turn.
LINK_FLAGS = ["-Clink-self-contained=yes", "-Clink-arg=-lgcc", "-Clink-arg=-lc"]


def build_std_variables(target: str, target_dir: Path) -> dict[str, str]:
    """Prepares what the linker needs below `target_dir`, and gives the variables that make cargo use it."""
    architecture = target.split("-")[0]
    libraries = target_dir / f"{target}-runtime"
    if not (libraries / "libunwind.a").exists():
        libraries.mkdir(parents=True, exist_ok=True)
        copy_c_runtime(architecture, libraries)
        build_unwinder(architecture, libraries)
    return {
        "RUSTC_BOOTSTRAP": "1",
        "CARGO_UNSTABLE_BUILD_STD": "std,panic_unwind",
        "CARGO_ENCODED_RUSTFLAGS": "\x1f".join([*LINK_FLAGS, f"-Lnative={libraries}"]),
        f"CARGO_TARGET_{target.upper().replace('-', '_')}_LINKER": f"{architecture}-linux-gnu-gcc",
    }


def copy_c_runtime(architecture: str, libraries: Path) -> None:
    musl = Path(f"/usr/lib/{architecture}-linux-musl")
    if not musl.is_dir():
        sys.exit(f"There is no {musl}. Install musl-dev for {architecture}, or add the target with rustup.")
    for name in MUSL_FILES:
        shutil.copy(musl / name, libraries)
    for name in GCC_FILES:
        shutil.copy(output(f"{architecture}-linux-gnu-gcc", f"-print-file-name={name}").strip(), libraries)


def build_unwinder(architecture: str, libraries: Path) -> None:
    """gcc's own unwinder cannot stand in, because it calls functions that only glibc has."""
    sysroot = Path(output("rustc", "--print", "sysroot").strip())
    source = sysroot / "lib/rustlib/src/rust/src/llvm-project/libunwind"
    if not source.is_dir():
        sys.exit(f"There is no {source}. Install rust-src, or add the target with rustup.")
    compiler = [f"{architecture}-linux-musl-gcc", *UNWINDER_FLAGS, f"-I{source / 'include'}"]
    with tempfile.TemporaryDirectory() as scratch:
        objects = [Path(scratch, f"{name}.o") for name in UNWINDER_SOURCES]
        for name, compiled in zip(UNWINDER_SOURCES, objects):
            language = ["-fno-exceptions", "-fno-rtti"] if name.endswith(".cpp") else ["-fexceptions"]
            run(*compiler, *language, "-c", source / "src" / name, "-o", compiled)
        run(f"{architecture}-linux-gnu-ar", "crs", libraries / "libunwind.a", *objects)
