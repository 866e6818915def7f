"""The entry point: dispatches to a command, and turns user errors and signals into a message and an exit code."""

import gc
import importlib
import os
import signal
import sys
from collections.abc import Sequence
from typing import NoReturn
lazy import multiprocessing

from evalrunner.cli.exit_codes import EXIT_FAILURE, EXIT_INTERRUPTED, EXIT_TERMINATED
from evalrunner.cli.parser import build_parser, check_options, pop_command
from evalrunner.utils import console
from evalrunner.utils.console import logger
from evalrunner.utils.errors import UserError
from evalrunner.utils.memory import retain_freed_memory


def main() -> NoReturn:
    """Run the command in `sys.argv`, and exit the process."""
    _tune_process()
    signal.signal(signal.SIGTERM, _raise_interrupt)
    exit_code = run_command_line(sys.argv[1:])
    if exit_code in (EXIT_INTERRUPTED, EXIT_TERMINATED):
        _exit_immediately(exit_code)
    gc.freeze()  # skips the garbage collector's pass over all objects at shutdown
    sys.exit(exit_code)


def run_command_line(argv: Sequence[str]) -> int:
    """Run the command in `argv`, which excludes the program's name, and return its exit code."""
    arguments = build_parser().parse_intermixed_args(argv)
    console.enable_console_logging()
    if hasattr(sys.stdout, "reconfigure"):
        sys.stdout.reconfigure(errors="replace")
    try:
        command = pop_command(arguments.words)
        check_options(arguments, command)
        return importlib.import_module(f"evalrunner.cli.commands.{command}").run_command(arguments)
    except BrokenPipeError:
        pass  # the reader of the output has exited, as `head` does
    except (UserError, OSError) as error:
        logger.error("evalrunner: %s", error)
    except MemoryError:
        logger.error("evalrunner: out of memory. Score fewer systems at a time, or use a larger machine.")
    except KeyboardInterrupt as interrupt:
        logger.error("evalrunner: interrupted.")
        return EXIT_TERMINATED if interrupt.args == (signal.SIGTERM,) else EXIT_INTERRUPTED
    return EXIT_FAILURE


def _raise_interrupt(signal_number: int, frame: object) -> NoReturn:
    """Handle SIGTERM, as from a scheduler or `timeout`, with the same cleanup as Ctrl-C."""
    raise KeyboardInterrupt(signal_number)


def _exit_immediately(exit_code: int) -> NoReturn:
    """Kill joblib's worker processes, and exit without joining the threads that are still computing."""
    for worker in multiprocessing.active_children():
        worker.kill()
    os._exit(exit_code)


def _tune_process() -> None:
    """Apply process-wide settings, which the Python API leaves to the host program."""
    # Importing the libraries allocates many long-lived objects, which frequent collections would traverse repeatedly.
    gc.set_threshold(500_000, 50, 50)
    # Idle OpenBLAS threads would busy-wait on the cores that the scoring threads need.
    os.environ.setdefault("OPENBLAS_THREAD_TIMEOUT", "4")
    # With one allocator, NumPy can reuse the memory that Arrow has freed, and vice versa.
    os.environ.setdefault("ARROW_DEFAULT_MEMORY_POOL", "system")
    if os.environ["ARROW_DEFAULT_MEMORY_POOL"] == "system":
        retain_freed_memory()
