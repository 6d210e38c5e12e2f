"""The licences of all that is linked into the program, which must travel with it."""

import re
from collections import defaultdict
from pathlib import Path
from typing import Any

from programs import output

LICENCE_NAME = re.compile(r"(licen[cs]e|copying|copyright|notice|unlicense)", re.IGNORECASE)
RULE = "=" * 80


def notices(target: str, packages: list[dict[str, Any]]) -> str:
    """`packages` are those of `cargo metadata`. It also lists what only tests use, so `cargo tree` picks among them."""
    tree = output("cargo", "tree", "--locked", "--target", target, "--edges=normal,no-proc-macro", "--prefix=none")
    linked = {tuple(line.split()[:2]) for line in tree.splitlines()[1:]}

    lines = ["tfinit includes Rust's standard library (MIT OR Apache-2.0) and these crates:", ""]
    owners: dict[str, list[str]] = defaultdict(list)
    for package in sorted(packages, key=lambda package: (package["name"], package["version"])):
        if (package["name"], f"v{package['version']}") in linked:
            name = f"{package['name']} {package['version']}"
            lines.append(f"  {name}: {package['license'] or 'see below'}")
            for text in licence_texts(Path(package["manifest_path"]).parent):
                owners[text].append(name)

    if target.endswith("-musl"):
        lines += ["", "It also includes musl (MIT) and LLVM's libunwind (Apache-2.0 WITH LLVM-exception)."]
        for copyright_file in Path("/usr/share/doc/musl").glob("copyright"):
            owners[copyright_file.read_text(encoding="utf-8").strip()].append("musl")

    for text, names in owners.items():
        lines += ["", RULE, ", ".join(names), RULE, "", text]
    return "\n".join(lines) + "\n"


def licence_texts(crate: Path) -> list[str]:
    """Subfolders count, since a crate may bundle a C library under a licence of its own."""
    files = [path for path in crate.rglob("*") if LICENCE_NAME.match(path.name) and path.suffix != ".rs"]
    return sorted({path.read_text(encoding="utf-8", errors="replace").strip() for path in files if path.is_file()})
