"""The docstrings of the public API and the plug-in API."""

import doctest
import importlib
import inspect

import pytest

import evalrunner
from evalrunner import plugin
from tests.support import ROOT

MODULES_WITH_EXAMPLES = [
    ".".join(path.relative_to(ROOT).with_suffix("").parts)
    for path in sorted((ROOT / "evalrunner").rglob("*.py"))
    if ">>> " in path.read_text("utf-8")
]
EXPORTS = sorted({(name, module.__name__) for module in (evalrunner, plugin) for name in module.__all__})


@pytest.mark.parametrize("module_name", MODULES_WITH_EXAMPLES)
def test_docstring_examples_run(module_name):
    outcome = doctest.testmod(importlib.import_module(module_name), optionflags=doctest.NORMALIZE_WHITESPACE)
    assert outcome.attempted and not outcome.failed


@pytest.mark.parametrize(
    ("name", "module_name"), [entry for entry in EXPORTS if entry[0] not in ("ABSENT", "__version__")]
)
def test_export_docstring_has_example(name, module_name):
    assert ">>> " in inspect.getdoc(getattr(importlib.import_module(module_name), name))
