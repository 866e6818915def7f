"""Converts charts to PDF, and bundles the script that draws them in a page, through vl-convert.

vl-convert runs in a worker process, which later reports reuse. In this process it would hold the GIL while drawing,
deadlock any later fork, and abort under a limit on virtual memory. Its failures are warnings: figures are omitted, but
scores and tables are still written.
"""

import json
import os
import pickle
import re
import subprocess
import sys
import tempfile
import threading
from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress
from importlib.metadata import version
from pathlib import Path

from evalrunner.utils.console import logger
from evalrunner.utils.paths import get_scratch_directory
from evalrunner.utils.text import join_truncated
lazy from evalrunner.report.document import Chart

PDF_RESOURCE_LIST_PATTERN = re.compile(rb"(?m)^(?: +/[a-z]+\d+ \d+ 0 R\n){2,}")
MISSING_GLYPH_PATTERN = re.compile(r"No fonts with a (.)/U\+")
RETRY_ADVICE = "Scores and tables are not affected. `evalrunner render DIRECTORY` tries the figures again."

type PdfConversion = Future[dict[str, bytes | Exception]]  # by file name


class _Converter:
    """The client of a worker process that runs converter.py."""

    def __init__(self) -> None:
        self.lock = threading.Lock()
        self.executor = ThreadPoolExecutor(1)  # for calls in the background
        self.stderr_file = tempfile.TemporaryFile("a+b")  # noqa: SIM115
        # A new session shields the worker from a notebook's interrupts. It exits when this process closes its stdin.
        self.process = subprocess.Popen(
            [sys.executable, "-P", str(Path(__file__).with_name("converter.py"))],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=self.stderr_file,
            env=os.environ | {"RUST_LOG": "warn"},
            start_new_session=True,
        )

    def call(self, function_name: str, argument_tuples: list[tuple]) -> list:
        """Call vl-convert's `function_name` with each of `argument_tuples`. A failed call returns its exception."""
        assert self.process.stdin and self.process.stdout
        with self.lock:
            try:
                pickle.dump((function_name, argument_tuples), self.process.stdin)
                self.process.stdin.flush()
                results = pickle.load(self.process.stdout)
            except BaseException as error:
                self.process.kill()  # otherwise the next call would read the response to this one
                self.process.wait()
                if not isinstance(error, EOFError | BrokenPipeError | pickle.UnpicklingError):
                    raise
                with suppress(BrokenPipeError):
                    self.process.stdin.close()  # discards the unsent part of the request
                return [RuntimeError(self._describe_exit())] * len(argument_tuples)
            self._warn_of_missing_glyphs()
        return results

    def _warn_of_missing_glyphs(self) -> None:
        if characters := "".join(dict.fromkeys(MISSING_GLYPH_PATTERN.findall(self._drain_stderr()))):
            logger.warning("No installed font has '%s', so the PDFs show boxes. Install one, such as Noto.", characters)

    def _describe_exit(self) -> str:
        """Return why the process ended: V8's fatal error, else the last line of its stderr, else its exit status."""
        stderr = self._drain_stderr().strip()
        fatal_error = re.search(r"(?m)^# (Fatal .*)", stderr)
        reason = fatal_error[1] if fatal_error else stderr.rpartition("\n")[2] or f"status {self.process.returncode}"
        hint = ". It reserves over 40 GB of address space, so check `ulimit -v`" if "out of memory" in reason else ""
        return f"its process ended ({reason.rstrip('.')}){hint}"

    def _drain_stderr(self) -> str:
        """Return what the worker has written to stderr since the previous call."""
        self.stderr_file.seek(0)
        text = self.stderr_file.read().decode(errors="replace")
        self.stderr_file.truncate(0)
        return text


_converters_by_pid: dict[int, _Converter] = {}  # a forked process must not use the pipes of its parent
_bundle_lock = threading.Lock()


def start_converter() -> _Converter:
    """Return the converter of this process, and start it if it is not running. It needs half a second to load."""
    converter = _converters_by_pid.get(os.getpid())
    if converter is None or converter.process.poll() is not None:
        converter = _converters_by_pid[os.getpid()] = _Converter()
    return converter


def prepare_figures(formats: Collection[str]) -> None:
    """Start in the background what the figures of the report `formats` need: the converter, and the script bundle."""
    needs_bundle = "html" in formats and not _get_bundle_path().exists()
    if needs_bundle or "latex" in formats:
        converter = start_converter()
        if needs_bundle:
            threading.Thread(target=_cache_script_bundle, args=[converter], daemon=True).start()


def stop_converter() -> None:
    """Kill the converter of this process, if there is one, to release its memory."""
    if converter := _converters_by_pid.pop(os.getpid(), None):
        with converter.process, converter.stderr_file:
            converter.process.kill()


def start_conversion(charts: Mapping[str, Chart]) -> PdfConversion:
    """Start converting `charts`, whose keys are file names, to PDF in the background."""
    converter, names = start_converter(), list(charts)
    argument_tuples = [(json.dumps(chart),) for chart in charts.values()]
    return converter.executor.submit(
        lambda: dict(zip(names, converter.call("vegalite_to_pdf", argument_tuples), strict=True))
    )


def write_pdfs(conversions: Iterable[PdfConversion], directory: Path) -> None:
    """Write the results of `conversions` to `directory`. Each distinct error of a chart only logs a warning."""
    file_names_by_error = defaultdict(list)
    for conversion in conversions:
        for file_name, result in conversion.result().items():
            if isinstance(result, Exception):
                file_names_by_error[_summarize_error(result)].append(file_name)
            else:
                (directory / file_name).write_bytes(_sort_pdf_resources(result))
    for message, file_names in file_names_by_error.items():
        logger.warning("vl-convert could not write %s: %s. %s", join_truncated(file_names, 3), message, RETRY_ADVICE)


def save_pdfs(charts: Mapping[str, Chart], directory: Path) -> None:
    """Write `charts`, whose keys are file names, to `directory` as PDFs. A failed chart only logs a warning."""
    write_pdfs([start_conversion(charts)] if charts else [], directory)


def load_script_bundle() -> str:
    """Return the JavaScript of Vega, Vega-Lite and Vega-Embed, or "" with a warning if bundling fails.

    Bundling takes a second, so the result is cached on disk.
    """
    if not (path := _get_bundle_path()).exists() and (error := _cache_script_bundle(start_converter())):
        message = _summarize_error(error)
        logger.warning("The page has no figures. vl-convert could not bundle Vega: %s. %s", message, RETRY_ADVICE)
        return ""
    return path.read_text(encoding="utf-8")


def _get_bundle_path() -> Path:
    return get_scratch_directory("vega") / f"{version('vl-convert-python')}.js"


def _cache_script_bundle(converter: _Converter) -> Exception | None:
    """Write the bundle to the cache with `converter`, unless another thread has. Return the error, if any."""
    with _bundle_lock:
        if (path := _get_bundle_path()).exists():
            return None
        (bundle,) = converter.call("javascript_bundle", [()])
        if isinstance(bundle, Exception):
            return bundle
        with tempfile.NamedTemporaryFile(dir=path.parent, delete=False) as temporary_file:
            temporary_file.write(bundle.encode())
        Path(temporary_file.name).replace(path)
    return None


def _sort_pdf_resources(pdf: bytes) -> bytes:
    """Make `pdf` reproducible: vl-convert lists the resources of a page in random order."""
    return PDF_RESOURCE_LIST_PATTERN.sub(lambda match: b"".join(sorted(match[0].splitlines(keepends=True))), pdf)


def _summarize_error(error: Exception) -> str:
    """Return the message of `error` on one line, without its JavaScript stack trace."""
    return " ".join(str(error).partition("\n    at ")[0].split()).rstrip(".")
