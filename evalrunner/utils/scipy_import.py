"""Imports the parts of SciPy that every evaluation needs, without those that they import but do not use."""

import importlib
import sys


def import_scipy_lazily() -> None:
    """Import `scipy.special` and `scipy.spatial` such that their own imports are resolved on first use.

    That skips 300 modules, among them all subpackages of NumPy, and a fifth of a small evaluation's time. The mode is
    process-wide while it is set, so only a program that has no other importing thread may call this function.
    """
    importlib.import_module("numpy")  # its extension modules need its eager imports
    previous_mode = sys.get_lazy_imports()
    sys.set_lazy_imports("all")
    try:
        importlib.import_module("scipy.special")
        importlib.import_module("scipy.spatial")
    finally:
        sys.set_lazy_imports(previous_mode)
