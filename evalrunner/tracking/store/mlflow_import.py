"""Imports MLflow without the numerical libraries. All other modules of the worker import it lazily."""

import importlib
import sys

# MLflow imports these, if they are installed, for models and data frames. That would take a third longer, and about
# 100 MB.
UNUSED_PACKAGES = ("numpy", "pandas", "pyarrow", "scipy")


def import_mlflow() -> None:
    """Import MLflow. `UNUSED_PACKAGES` are hidden only meanwhile, as one of its plug-ins may need them later."""
    hidden_names = [name for name in UNUSED_PACKAGES if name not in sys.modules]
    sys.modules.update(dict.fromkeys(hidden_names))  # type: ignore[arg-type]
    try:
        importlib.import_module("mlflow")
    finally:
        for name in hidden_names:
            del sys.modules[name]
