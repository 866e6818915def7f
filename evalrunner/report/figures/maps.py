"""Maps on the bundled country outlines. All coordinate pairs in this module are (longitude, latitude)."""

from collections.abc import Sequence
from functools import cache
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd

from evalrunner.report.document import Chart
from evalrunner.report.figures import components
from evalrunner.report.figures.components import BLUE, GRAY, ORANGE, TEXT_COLOR, Spec, encode_quantity
from evalrunner.report.plain_text import replace_control_characters
from evalrunner.results.tables import list_records
from evalrunner.utils.arrays import Floats

OUTLINES_FILE = Path(__file__).parents[1] / "outlines.npz"
PLOT_WIDTH, MAX_HTML_WIDTH = 640, 1080
TITLE_WRAP_WIDTH = 48  # in characters
MIN_ASPECT_RATIO, MAX_ASPECT_RATIO = 1.5, 3  # of width to height
MIN_LONGITUDE_SCALE = 0.3
GRID_SIZE = 400  # outlines are simplified on a grid with this many cells across the map
UNITS_PER_CELL = 4  # their vertices are integers at this resolution
END_POINT_ENCODING = {"x2": {"field": "x2"}, "y2": {"field": "y2"}}


class ErrorSegment(NamedTuple):
    """The line from the gold point of an item to the prediction of the system at `system_index`."""

    system_index: int
    gold: tuple[float, float]
    prediction: tuple[float, float]
    tooltip: str


def draw_accuracy_map(
    regions: pd.DataFrame, systems: Sequence[str], names: Sequence[str], initial_index: int, initial_granularity: str
) -> Chart:
    """Plot the accuracy of the selected system in each grid cell, at the selected granularity.

    `regions` is the result table of that name. `systems` and their display `names` are in menu order. The PDF shows
    the system at `initial_index`, at `initial_granularity`.
    """
    cell_degrees, granularities = float(regions["degrees"].iloc[0]), regions["view"].unique().tolist()
    cells = _build_cells(regions, systems, granularities, cell_degrees)
    tooltip_expression = (
        "format(datum.accuracy, '.1%') + ' correct, of ' + format(datum.counts[level][pick], ',') + ' items at ' "
        "+ datum.bounds + datum.places[level]"
    )
    color_channel = encode_quantity(
        "accuracy",
        scale={"domain": [0, 0.5, 1], "range": [ORANGE, "#f3e7b3", BLUE], "interpolate": "lab"},
        legend={"title": "Proportion correct", "format": ".0%", "values": [0, 0.5, 1], "gradientLength": 200},
    )
    layer = components.build_tooltip_layer(
        {"type": "rect"},
        END_POINT_ENCODING | {"color": color_channel},
        data=components.build_data(cells),
        transform=[
            {"filter": "datum.counts[level][pick] > 0"},
            {"calculate": "datum.accuracies[level][pick]", "as": "accuracy"},
            {"calculate": tooltip_expression, "as": "tooltip"},
        ],
    )
    corners = np.array([(cell["x"], cell["y"]) for cell in cells], float)  # south-west
    parameters = {
        "pick": initial_index,
        "level": granularities.index(initial_granularity),
        "names": components.wrap_labels(names, TITLE_WRAP_WIDTH),
        "subtitles": components.wrap_labels([f"Level: {name}" for name in granularities], TITLE_WRAP_WIDTH),
    }
    chart = _draw_map([layer], corners.min(axis=0) - cell_degrees, corners.max(axis=0) + 2 * cell_degrees, parameters)
    title = {"text": {"expr": "names[pick]"}, "color": TEXT_COLOR, "fontWeight": "normal", "anchor": "start"}
    title |= {"subtitle": {"expr": "subtitles[level]"}, "subtitleColor": TEXT_COLOR}
    # The page sets `level` to the index in `filterValues` of the value of the section's filter menu.
    return chart | {"title": title, "usermeta": chart["usermeta"] | {"filterValues": granularities}}


def draw_error_map(segments: Sequence[ErrorSegment]) -> Chart:
    """Plot the `segments` of the selected system, with a dot at the gold point and a cross at the prediction."""
    rows = [
        {"system": system_index, "x": x, "y": y, "x2": x2, "y2": y2, "tooltip": tooltip}
        for system_index, (x, y), (x2, y2), tooltip in segments
    ]
    source = {"data": components.build_data(rows), "transform": [{"filter": "datum.system == pick"}]}
    prediction_encoding = {"x": encode_quantity("x2"), "y": encode_quantity("y2")}
    layers = [
        {"mark": {"type": "rule", "color": ORANGE, "opacity": 0.35}, "encoding": END_POINT_ENCODING, **source},
        components.build_tooltip_layer({"type": "point", "color": BLUE}, {}, **source),
        components.build_tooltip_layer(
            {"type": "point", "color": ORANGE, "shape": "cross"}, prediction_encoding, **source
        ),
    ]
    points = np.array([point for segment in segments for point in (segment.gold, segment.prediction)], float)
    margin = 0.05 * np.ptp(points, axis=0).max() + 0.5
    return _draw_map(layers, points.min(axis=0) - margin, points.max(axis=0) + margin, {"pick": 0})


def _build_cells(
    regions: pd.DataFrame, systems: Sequence[str], granularities: Sequence[str], cell_degrees: float
) -> list[Spec]:
    """Return one data row per grid cell. Its item counts and accuracies are by `granularities`, then by `systems`."""
    system_indices = {system: index for index, system in enumerate(systems)}
    cells: dict[tuple[float, float], Spec] = {}
    records = list_records(regions, "view", "system", "west", "south", "n", "acc")
    for granularity, system, west, south, item_count, accuracy in records:
        if (west, south) not in cells:
            east, north = west + cell_degrees, south + cell_degrees
            cells[west, south] = {
                "x": west,
                "y": south,
                "x2": east,
                "y2": north,
                "bounds": f"{_format_range(south, north, 'SN')}, {_format_range(west, east, 'WE')}",
                "places": [""] * len(granularities),
                "counts": [[0] * len(systems) for _ in granularities],
                "accuracies": [[0] * len(systems) for _ in granularities],
            }
        if (index := system_indices.get(system)) is not None:
            level = granularities.index(granularity)
            cells[west, south]["counts"][level][index] = item_count
            cells[west, south]["accuracies"][level][index] = round(accuracy, 6)
    if "place" in regions:  # results from before 0.3.0 name no places
        places = regions[regions["place"] > ""].drop_duplicates(["view", "west", "south"])
        for granularity, west, south, place in list_records(places, "view", "west", "south", "place"):
            # A finer granularity at which the cell has no named place gets this one.
            texts = cells[west, south]["places"]
            text = replace_control_characters(f". Most frequent {granularity}: {place}")
            for level in range(granularities.index(granularity) + 1):
                texts[level] = texts[level] or text
    return list(cells.values())


def _format_range(start: float, stop: float, hemispheres: str) -> str:
    """Format a range of degrees. `hemispheres` has the letters for negative and for positive values."""
    return " to ".join(f"{abs(limit):g}°{hemispheres[limit > 0] if limit else ''}" for limit in (start, stop))


def _draw_map(layers: Sequence[Spec], south_west: Floats, north_east: Floats, parameters: Spec) -> Chart:
    """Return `layers` under the outlines, in a viewport that contains both corners."""
    south_west, north_east, height_ratio = _fit_viewport(south_west, north_east)
    encoding = {
        field: encode_quantity(field, axis=None, scale={"domain": [start, stop], "nice": False, "zero": False})
        for field, start, stop in zip("xy", south_west.tolist(), north_east.tolist(), strict=True)
    }
    # Vega draws one pre-projected path many times faster than a line mark per outline.
    paths = _project_outlines(south_west, north_east, height_ratio)
    scale_expression = f"width / {UNITS_PER_CELL * GRID_SIZE}"
    outline_layer = {
        "data": {"values": [{"type": "MultiLineString", "coordinates": paths}]},
        "mark": {"type": "geoshape", "filled": False, "stroke": GRAY, "strokeWidth": 0.6},
        "projection": {"type": "identity", "scale": {"expr": scale_expression}, "translate": [0, 0]},
    }
    return components.build_chart(
        [{"layer": list(layers), "encoding": encoding}, outline_layer],
        PLOT_WIDTH,
        round(PLOT_WIDTH * height_ratio),
        parameters,
        view={"stroke": GRAY, "strokeOpacity": 0.4},
        usermeta={"maxWidth": MAX_HTML_WIDTH, "heightRatio": height_ratio},
    )


def _fit_viewport(south_west: Floats, north_east: Floats) -> tuple[Floats, Floats, float]:
    """Extend a bounding box toward the allowed aspect ratios. Return its corners and its ratio of height to width.

    The projection is equirectangular, with true scale at the central latitude.
    """
    longitude_scale = max(np.cos(np.radians((south_west[1] + north_east[1]) / 2)), MIN_LONGITUDE_SCALE)
    longitude_span, latitude_span = north_east - south_west
    missing_longitude = MIN_ASPECT_RATIO * latitude_span / longitude_scale - longitude_span
    missing_latitude = longitude_span * longitude_scale / MAX_ASPECT_RATIO - latitude_span
    margins = np.maximum([missing_longitude, missing_latitude], 0) / 2
    south_west, north_east = np.maximum(south_west - margins, [-180, -90]), np.minimum(north_east + margins, [180, 90])
    longitude_span, latitude_span = north_east - south_west
    return south_west, north_east, float(latitude_span / (longitude_span * longitude_scale))


def _project_outlines(south_west: Floats, north_east: Floats, height_ratio: float) -> list[list[list[int]]]:
    """Return the outlines in a viewport as simplified paths, in integer units from its upper left corner."""
    vertices = _load_outlines()
    is_inside = np.asarray(((vertices >= south_west) & (vertices <= north_east)).all(axis=1))
    upper_left = [south_west[0], north_east[1]]
    positions = (vertices - upper_left) / (north_east - south_west) * [GRID_SIZE, -GRID_SIZE * height_ratio]

    # Keep the first vertex in each grid cell, and the last vertex of each path, where it joins the next path.
    cells = np.where(is_inside[:, None], positions // 1, -np.inf)
    is_first_in_cell = np.append(True, (cells[1:] != cells[:-1]).any(axis=1))
    is_kept = is_first_in_cell | (is_inside & ~np.roll(is_inside, -1))
    positions, is_inside = positions[is_kept], is_inside[is_kept]

    # The segments between the boundaries alternate between inside and outside.
    boundaries = np.flatnonzero(np.diff(is_inside)) + 1
    segments = np.split(np.rint(UNITS_PER_CELL * np.nan_to_num(positions)).astype(int), boundaries)
    return [segment.tolist() for segment in segments[0 if is_inside[0] else 1 :: 2] if len(segment) > 2]


@cache
def _load_outlines() -> Floats:
    """Return the vertices of all outlines. A row of NaN separates two paths."""
    return np.load(OUTLINES_FILE)["lonlat"]
