"""Runs other programs at the top of the checkout. One that is missing or fails ends the script."""

import os
import subprocess
import sys
from pathlib import Path

CHECKOUT = Path(__file__).resolve().parent.parent


def run(*words: str | Path, variables: dict[str, str] | None = None) -> None:
    _finish(words, variables or {}, stdout=None)


def output(*words: str | Path) -> str:
    return _finish(words, {}, stdout=subprocess.PIPE).decode()


def _finish(words: tuple[str | Path, ...], variables: dict[str, str], stdout: int | None) -> bytes:
    try:
        finished = subprocess.run(words, cwd=CHECKOUT, env=os.environ | variables, stdout=stdout, check=False)
    except OSError as error:
        sys.exit(f"Cannot run {words[0]}: {error.strerror}. docs/install.md lists what a release needs.")
    if finished.returncode != 0:
        sys.exit(f"`{' '.join(map(str, words))}` ended with status {finished.returncode}.")
    return finished.stdout
