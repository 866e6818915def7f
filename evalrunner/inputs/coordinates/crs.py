"""Transform coordinates from a declared coordinate reference system to WGS 84."""

import importlib
import re
from types import ModuleType

import numpy as np

from evalrunner.utils.arrays import Floats
from evalrunner.utils.errors import UserError

WGS84_PATTERN = re.compile(r".*(CRS:?84|EPSG\b.*\b4326)", re.IGNORECASE)


def is_wgs84(crs: str) -> bool:
    """Return whether `crs` names longitude and latitude in WGS 84."""
    return len(crs) < 100 and WGS84_PATTERN.fullmatch(crs) is not None


def transform_to_wgs84(y: Floats, x: Floats, crs: str) -> tuple[Floats, Floats]:
    """Return the latitudes and longitudes of the points (`x`, `y`) in `crs`."""
    if is_wgs84(crs):
        return y, x
    pyproj = import_extra("pyproj", f"the coordinate reference system {crs[:80]}")
    try:
        lon, lat = pyproj.Transformer.from_crs(crs, "EPSG:4326", always_xy=True).transform(x, y)
    except pyproj.exceptions.ProjError:
        raise UserError(f"unknown coordinate reference system {crs[:80]}. Convert the points to WGS 84.") from None
    is_missing = np.isnan(x + y)
    return np.where(is_missing, np.nan, lat), np.where(is_missing, np.nan, lon)


def import_extra(module_name: str, purpose: str) -> ModuleType:
    """Import a module that only the extra `regions` installs. The error says that `purpose` needs it."""
    try:
        return importlib.import_module(module_name)
    except ImportError:
        raise UserError(
            f"{purpose} needs {module_name}: pip install 'evalrunner[regions]'. Or save the file as GeoJSON in WGS 84."
        ) from None
