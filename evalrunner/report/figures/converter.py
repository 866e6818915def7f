"""The vl-convert worker process. It reads pickled requests from stdin until EOF, and pickles results to stdout."""

import os
import pickle
import sys
from contextlib import suppress

import vl_convert

_AXES = {"x": {"field": "a", "type": "quantitative"}, "y": {"field": "b"}, "color": {"field": "b"}}
WARM_UP_CHART = {
    "data": {"values": [{"a": 1, "b": "x"}, {"a": 2, "b": "y"}]},
    "layer": [{"mark": mark, "encoding": _AXES} for mark in ("text", "rect", "line", "point", "rule")],
}


def call_vl_convert(function_name: str, arguments: tuple) -> object:
    """Return the result of `vl_convert.function_name(*arguments)`, or the ValueError that it raises."""
    try:
        return getattr(vl_convert, function_name)(*arguments)
    except ValueError as error:
        return error


def main() -> None:
    """Serve requests of the form `(function_name, argument_tuples)`, each with a list of results."""
    responses = os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)  # anything that the library prints would corrupt the responses
    vl_convert.vegalite_to_pdf(WARM_UP_CHART)  # loads the fonts, and compiles the common code, before the first request
    with suppress(EOFError, BrokenPipeError):
        while True:
            function_name, argument_tuples = pickle.load(sys.stdin.buffer)
            pickle.dump([call_vl_convert(function_name, arguments) for arguments in argument_tuples], responses)
            responses.flush()
    os._exit(0)


if __name__ == "__main__":
    main()
