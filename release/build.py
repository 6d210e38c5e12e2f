#!/usr/bin/env python3
"""Builds the release archive for one target, and its checksum."""

import argparse
import gzip
import hashlib
import io
import json
import os
import shlex
import sys
import tarfile
from pathlib import Path

import musl
from notices import notices
from programs import CHECKOUT, output, run

DOCUMENTS = ["README.md", "LICENSE-APACHE", "LICENSE-MIT"]
SHELLS = ["bash", "fish", "zsh"]
# 2000-01-01. With one time for every entry, the same files make the same archive.
ENTRY_TIME = 946_684_800


def main() -> None:
    arguments = parse_arguments()
    target: str = arguments.target or default_target()
    metadata = json.loads(output("cargo", "metadata", "--locked", "--format-version=1", "--filter-platform", target))
    version = next(package["version"] for package in metadata["packages"] if package["name"] == "tfinit")

    program = arguments.program or compile_program(target, Path(metadata["target_directory"]))
    files = {program_name(target): program.read_bytes()}
    files |= {name: (CHECKOUT / name).read_bytes() for name in DOCUMENTS}
    texts = printed_by(program.resolve(), target, version)
    texts["THIRD-PARTY-LICENSES"] = notices(target, metadata["packages"])
    files |= {name: text.encode() for name, text in texts.items()}

    folder = f"tfinit-{version}-{target}"
    archive = pack(folder, files, executable=program_name(target))
    name = f"{folder}.tar.gz"
    arguments.out.mkdir(parents=True, exist_ok=True)
    (arguments.out / name).write_bytes(archive)
    (arguments.out / f"{name}.sha256").write_bytes(f"{hashlib.sha256(archive).hexdigest()}  {name}\n".encode())
    print(arguments.out / name)


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--target", help="a Rust target; the default is this machine's, and on Linux its musl one")
    parser.add_argument("--out", type=Path, default=CHECKOUT / "dist", help="where the archive goes (dist)")
    parser.add_argument("--program", type=Path, help="pack this program, such as a signed one, and compile nothing")
    arguments = parser.parse_args()
    if arguments.program and not arguments.program.is_file():
        parser.error(f"there is no file {arguments.program}")
    return arguments


def default_target() -> str:
    return output("rustc", "--print", "host-tuple").strip().replace("-linux-gnu", "-linux-musl")


def program_name(target: str) -> str:
    return "tfinit.exe" if "-windows-" in target else "tfinit"


def compile_program(target: str, target_dir: Path) -> Path:
    variables: dict[str, str] = {}
    if target.endswith("-linux-musl"):
        compiler = f"CC_{target.replace('-', '_')}"
        variables[compiler] = os.environ.get(compiler, f"{target.split('-')[0]}-linux-musl-gcc")
        if not Path(output("rustc", "--print", "target-libdir", "--target", target).strip()).is_dir():
            variables |= musl.build_std_variables(target, target_dir)
    elif target.endswith("-windows-msvc"):
        # Otherwise the program needs Visual C++'s runtime, which a plain Windows lacks.
        variables["CARGO_ENCODED_RUSTFLAGS"] = "-Ctarget-feature=+crt-static"
    run("cargo", "build", "--locked", "--release", "--bin", "tfinit", "--target", target, variables=variables)
    return target_dir / target / "release" / program_name(target)


def printed_by(program: Path, target: str, version: str) -> dict[str, str]:
    """The files that the program itself writes. One for another processor is run by cargo's runner for it."""
    runner = os.environ.get(f"CARGO_TARGET_{target.upper().replace('-', '_')}_RUNNER", "")
    tfinit = [*shlex.split(runner), str(program)]
    found = output(*tfinit, "version").strip()
    if found != f"tfinit {version}":
        sys.exit(f"{program} calls itself {found!r}, but the checkout is at {version}. Build it again.")
    completions = {f"completions/tfinit.{shell}": output(*tfinit, "completions", shell) for shell in SHELLS}
    return completions | {"man/tfinit.1": output(*tfinit, "manual")}


def pack(folder: str, files: dict[str, bytes], executable: str) -> bytes:
    packed = io.BytesIO()
    with tarfile.open(fileobj=packed, mode="w", format=tarfile.USTAR_FORMAT) as tar:
        for name, content in sorted(files.items()):
            entry = tarfile.TarInfo(f"{folder}/{name}")
            entry.size = len(content)
            entry.mode = 0o755 if name == executable else 0o644
            entry.mtime = ENTRY_TIME
            tar.addfile(entry, io.BytesIO(content))
    return gzip.compress(packed.getvalue(), compresslevel=6, mtime=0)


if __name__ == "__main__":
    main()
