"""Reads the features of a GeoJSON file, a shapefile or a GeoPackage, without validating or projecting their shapes."""

import json
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from types import ModuleType
from typing import Any

import numpy as np
import pyarrow as pa
import shapely

from evalrunner.inputs.coordinates.crs import import_extra, is_wgs84
from evalrunner.inputs.formats.file_content import decode_text, read_bytes
from evalrunner.inputs.formats.geojson import get_declared_crs
from evalrunner.utils.errors import UserError

GDAL_MAGIC_BYTES = (b"\x00\x00\x27\x0a", b"SQLite format 3", b"PK\x03\x04")  # shapefile, GeoPackage, zip
FORMAT_HINT = "The supported formats are GeoJSON, shapefile (the .shp, or a zip of its files) and GeoPackage."


@dataclass(frozen=True)
class Features:
    """The shape and the properties of each feature in a layer."""

    shapes: Sequence[shapely.Geometry | None]
    properties: Sequence[Mapping[str, object]]
    crs: str | None  # None for longitude and latitude in WGS 84


@dataclass(frozen=True)
class Layer:
    """One table of a file. Its features are read on demand, as a GeoPackage may hold many tables."""

    name: str
    property_names: Sequence[str]
    read_features: Callable[[], Features]


def read_layers(path: Path) -> list[Layer]:
    """Return the layers of the file at `path`, whose format is detected from its content. GeoJSON has one layer."""
    content, _ = read_bytes(path)
    return _list_gdal_layers(path) if content.startswith(GDAL_MAGIC_BYTES) else [_parse_geojson(content)]


@np.errstate(invalid="ignore")  # `PolygonIndex` reports NaN coordinates
def _parse_geojson(content: bytes) -> Layer:
    try:
        document = json.loads(decode_text(content)[0])
    except (ValueError, RecursionError) as error:
        raise UserError(f"the content is not valid JSON ({error}). {FORMAT_HINT}") from None
    shapes, properties = [], []
    for position, feature in enumerate(_get_geojson_features(document), 1):
        try:
            shapes.append(feature["geometry"] and shapely.geometry.shape(feature["geometry"]))
            id_property = {"id": feature["id"]} if "id" in feature else {}
            properties.append(id_property | (feature.get("properties") or {}))
        except (AttributeError, LookupError, TypeError, ValueError, shapely.errors.ShapelyError) as error:
            raise UserError(f"feature {position} is not valid GeoJSON ({type(error).__name__}: {error}).") from None
    property_names = list(dict.fromkeys(name for row in properties for name in row))
    crs = get_declared_crs(document)
    features = Features(shapes, properties, None if crs is None or is_wgs84(crs) else crs)
    return Layer("", property_names, lambda: features)


def _get_geojson_features(document: object) -> list[Any]:
    match document:
        case {"type": "Topology"}:
            raise UserError(f"TopoJSON is not supported. {FORMAT_HINT}")
        case {"features": list(features)} | list(features):
            return features
        case {"type": "Feature"}:
            return [document]
    raise UserError(
        "expected a GeoJSON FeatureCollection, whose properties name the regions, but the JSON has no features."
    )


def _list_gdal_layers(path: Path) -> list[Layer]:
    pyogrio = import_extra("pyogrio", "a shapefile or a GeoPackage")
    with _translate_gdal_errors():
        names = [name for name, geometry_type in pyogrio.list_layers(path) if geometry_type is not None]
        fields_by_layer = {name: list(pyogrio.read_info(path, layer=name)["fields"]) for name in names}
    return [
        Layer(name, fields, partial(_read_gdal_features, pyogrio, path, name))
        for name, fields in fields_by_layer.items()
    ]


def _read_gdal_features(pyogrio: ModuleType, path: Path, layer_name: str) -> Features:
    with _translate_gdal_errors():
        # Unlike NumPy, Arrow does not convert an integer column with nulls to floats.
        metadata, table = pyogrio.read_arrow(path, layer=layer_name)
    geometry_column = metadata["geometry_name"] or "wkb_geometry"
    try:
        shapes = shapely.from_wkb(table[geometry_column].to_pylist(), on_invalid="fix")
        properties = table.drop_columns(geometry_column).to_pylist()
    except (NotImplementedError, shapely.errors.ShapelyError) as error:
        raise UserError(f"cannot read the shapes ({error}). Save them as plain polygons.") from None
    except UnicodeDecodeError:
        raise UserError("the text is not in the declared encoding. Correct the .cpg file.") from None
    return Features(shapes, properties, None if metadata["crs"] == "EPSG:4326" else metadata["crs"])


@contextmanager
def _translate_gdal_errors() -> Iterator[None]:
    try:
        yield
    except (RuntimeError, ValueError, OSError, pa.ArrowException) as error:  # pyogrio's errors are RuntimeErrors
        raise UserError(f"cannot read the file ({str(error).rstrip('.')}). {FORMAT_HINT}") from None
