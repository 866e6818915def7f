"""The entry point of the process that `Tracker` starts. It serves requests from stdin until that is closed."""

import gc
import json
import signal
import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager, nullcontext, suppress
from functools import partial
from pathlib import Path
from typing import TextIO

from evalrunner.tracking import handlers
from evalrunner.tracking.protocol import Reply, Request
from evalrunner.tracking.store.connection import Store
from evalrunner.utils.paths import lock_path


def main() -> None:
    """Read the settings of `WorkerProcess` from the first line of stdin, then one request per line."""
    send_reply = partial(_send_reply, sys.stdout)
    sys.stdout = sys.stderr  # so that nothing MLflow prints is parsed as a reply
    gc.disable()  # garbage collection is a third of MLflow's start-up time, so it runs only between requests

    settings = json.loads(sys.stdin.readline())
    store = Store(settings["uri"], Path(settings["scratch_directory"]))
    store.warm_up(settings["needs_client"])
    gc.freeze()

    for line in sys.stdin:
        send_reply(handle_request(json.loads(line), store, send_reply))
        gc.collect()


def handle_request(request: Request, store: Store, send_reply: Callable[[Reply], None]) -> Reply:
    """Execute `request` on `store`, pass its progress to `send_reply`, and return its result or its error."""
    try:
        return _dispatch_request(request, store, send_reply)
    except Exception as error:  # MLflow propagates the exceptions of its database and HTTP libraries
        return Reply(error=handlers.describe_error(error, request))


def _send_reply(stream: TextIO, reply: Reply) -> None:
    with suppress(OSError):  # the runs are completed even if the parent process has exited
        print(json.dumps(reply), file=stream, flush=True)


def _dispatch_request(request: Request, store: Store, send_reply: Callable[[Reply], None]) -> Reply:
    with lock_path(store.sqlite_path) if store.sqlite_path else nullcontext():
        if request["action"] == "check":
            return handlers.check_store(store)
        if request["action"] == "fetch":
            return handlers.fetch_results(request, store)
        with _defer_interrupts() as interrupted:

            def report_progress(reply: Reply) -> None:
                if interrupted.is_set():
                    raise KeyboardInterrupt
                send_reply(reply)

            return handlers.log_results(request, store, report_progress)


@contextmanager
def _defer_interrupts() -> Iterator[threading.Event]:
    """Yield an event that SIGINT and SIGTERM set instead of interrupting the block.

    An interrupt between creating a run and storing its id would leave the run in the RUNNING state.
    """
    interrupted = threading.Event()
    previous_handlers = {
        signal_number: signal.signal(signal_number, lambda *_: interrupted.set())
        for signal_number in (signal.SIGINT, signal.SIGTERM)
    }
    try:
        yield interrupted
    finally:
        for signal_number, handler in previous_handlers.items():
            signal.signal(signal_number, handler)


if __name__ == "__main__":
    main()
