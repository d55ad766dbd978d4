"""The command line. Commands import the library when they run, so that `--help` answers at once."""

import atexit
import gc
import sys

from cbir_core.cli import managing, searching
from cbir_core.cli.options import new_program
from cbir_core.errors import CbirError

program = new_program("Search by picture, and see why two pictures match. Start with `cbir app`.")
program.add_typer(searching.commands)
program.add_typer(managing.commands)
program.add_typer(managing.get, name="get")


def main() -> None:
    sys.stdout.reconfigure(errors="backslashreplace")  # type: ignore[union-attr]
    atexit.register(gc.freeze)  # else Python spends a quarter of a second on numba's objects as it exits
    try:
        program(prog_name="cbir")
    except CbirError as error:
        sys.exit(f"Error: {error}")
