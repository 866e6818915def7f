"""Read a geolocation gold or training file, and a list of cities."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

import numpy as np
import pyarrow.compute as pc

from evalrunner.geometry.geometric_median import compute_geometric_medians
from evalrunner.inputs import cells, column_names
from evalrunner.inputs.alignment.gold_items import build_items
from evalrunner.inputs.alignment.items import Alignment, Items
from evalrunner.inputs.column_names import NameMatcher
from evalrunner.inputs.coordinates.parsing import HEMISPHERE_ROLES, POINT_ROLES
from evalrunner.inputs.coordinates.place_names import GRANULARITY_NAMES, PLACE_ROLES
from evalrunner.inputs.coordinates.points import Points, factorize_points
from evalrunner.inputs.coordinates.validation import read_gold_points
from evalrunner.inputs.discovery.sources import Source
from evalrunner.inputs.inference.id_columns import infer_gold_ids
from evalrunner.inputs.inference.location_columns import find_gold_place_columns, infer_gold_point_columns
from evalrunner.inputs.inference.place_columns import build_place_matchers
from evalrunner.inputs.inference.point_columns import POINT_NAMES, match_axis
from evalrunner.inputs.input_log import InputLog
from evalrunner.inputs.loading import open_table
from evalrunner.inputs.metadata import texts
from evalrunner.inputs.metadata.sampling_units import read_gold_units
from evalrunner.inputs.metadata.slices import get_slice_role
from evalrunner.inputs.readers.base import GoldRequest, InputFile
from evalrunner.inputs.schema import FileSettings, Schema
from evalrunner.inputs.table import InputTable
from evalrunner.utils.arrays import Coded, Floats
from evalrunner.utils.errors import UserError

POINT_MATCHERS: dict[str, NameMatcher] = {
    **match_axis,
    "point": column_names.match_target_names(*POINT_NAMES),
    **{role: lambda words: 0 for role in HEMISPHERE_ROLES.values()},  # found by their values, or set by the user
}
GOLD_ROLES = ("id", *POINT_ROLES, *HEMISPHERE_ROLES.values(), "text", *PLACE_ROLES)
CITY_LIST_COLUMNS = {5: ("id", "zone", "lat", "lon", "population"), 3: ("id", "lat", "lon")}  # by their number


@dataclass(frozen=True)
class PointOptions:
    """What a geolocation task reads from its files."""

    uses_names: bool = False  # the geocoder takes the places from the files, so that coordinates can be absent
    per_post: bool = False
    answers: str = "points"  # what a run is read for: `points`, `names`, or `auto` for either
    include_texts: bool = False
    optional_slices: Sequence[str] = ()  # read if the gold has such a column
    is_scored_city_column: Callable[[Coded], bool] = lambda cities: False  # whether it is scored separately

    @property
    def target_column_count(self) -> int:
        """The least number of columns that a location needs."""
        return 1 if self.uses_names or self.answers == "names" else 2

    def build_schema(self, settings: FileSettings, is_run: bool = False) -> Schema:
        """Return the schema of a gold or a run."""
        match_id = column_names.score_user_name if self.per_post and not is_run else column_names.score_id_name
        roles = {"id": match_id, **POINT_MATCHERS, "text": column_names.score_text_name, **build_place_matchers()}
        return Schema(roles, settings, is_run)


def read_point_gold(file: InputFile, options: PointOptions, request: GoldRequest, input_log: InputLog) -> Points:
    """Read a gold or a training file. With a row per post, a user's point is the geometric median of their posts."""
    request = replace(request, slice_columns=[n for n in request.slice_columns if n not in options.optional_slices])
    with open_table(file.source, request.extend_schema(options.build_schema(file.settings)), input_log) as table:
        if options.per_post:
            texts.infer_user_column(table)
        else:
            infer_gold_ids(table, 1 if options.uses_names else 2)
        has_points = infer_gold_point_columns(table)
        place_columns = {} if options.per_post else find_gold_place_columns(table, options.uses_names)
        if not (place_columns if options.uses_names else has_points):
            raise build_missing_location_error(table, options)
        for role, column in place_columns.items() if options.uses_names else ():
            table.assign_role(role, column)
        has_texts = options.include_texts and texts.infer_text_column(table)
        rows = texts.drop_duplicate_posts(build_items(table)) if options.per_post else build_items(table)
        lat, lon = read_gold_points(rows) if has_points else build_empty_points(rows)
        slices = request.read_slices(rows) | _read_optional_slices(rows, options.optional_slices)

        if options.per_post:
            points = Points.from_coordinates(rows.items, *compute_geometric_medians(lat, lon, rows.row_items))
        else:
            points = scatter_points(rows, lat, lon)
        places = {role: rows.encode_by_item(column) for role, column in place_columns.items()}
        if "city" in places and options.is_scored_city_column(places["city"]):
            table.assign_role("city", place_columns["city"])
        points = replace(
            points,
            places=places if options.uses_names else {},
            unscored_places={} if options.uses_names else places,
            has_city_column="city" in places,
            slices=slices,
            texts=(texts.join_post_texts(rows) if options.per_post else rows.get_texts()) if has_texts else None,
            # The columns of a post say nothing about the dependence between users.
            clusters=read_gold_units(rows, request.infers_units, (points.lat, points.lon), not options.per_post),
        )
        if input_log.is_check:
            table.example = points.describe_item(int(rows.row_items[0]))
        return points


def read_city_list(source: Source, input_log: InputLog) -> Points:
    """Read a list of cities. With no header it has W-NUT's columns: label, time zone, lat, lon and population."""
    region_matchers = {
        granularity: column_names.match_names(*GRANULARITY_NAMES[granularity])
        for granularity in ("county", "state", "country")
    }
    roles = {"id": column_names.match_names("city", "label", "name", "city_name", "id"), **POINT_MATCHERS}
    with open_table(
        source, Schema({**dict.fromkeys(GRANULARITY_NAMES, lambda words: 0), **roles, **region_matchers}), input_log
    ) as table:
        for column, role in enumerate(
            () if table.raw.has_header else CITY_LIST_COLUMNS.get(len(table.raw.column_names), ())
        ):
            table.assign_role(role, column)
        table.require_role("id")
        if not infer_gold_point_columns(table):
            raise table.build_missing_column_error("lat", "lon")
        labels = cells.clean_text(table.get_cells("id"))
        if not len(used_rows := np.flatnonzero(pc.not_equal(labels, ""))):
            raise UserError("the list names no city.")
        table.check_well_formed(used_rows)
        # Two cities can have the same name, so each row is a separate item.
        rows = Alignment(table, Items(labels.take(used_rows)), used_rows, np.arange(len(used_rows)))
        columns = {"city": table.roles["id"]} | {
            granularity: table.roles[granularity] for granularity in region_matchers if table.find_role(granularity)
        }
        places = {granularity: rows.encode_by_item(column) for granularity, column in columns.items()}
        return Points.from_coordinates(rows.items, *read_gold_points(rows), places=places)


def build_missing_location_error(table: InputTable, options: PointOptions) -> UserError:
    """Return the error for a table that lacks the columns that `options` need."""
    if options.uses_names:
        hint = " geocoder=labels needs a column named city, county, state, country or place."
        return table.build_missing_column_error("city", hint=hint)
    if table.schema.is_run:
        return table.build_missing_column_error(*(["city"] if options.answers == "names" else ["lat", "lon"]))
    has_names = table.score_columns("city") or table.score_columns("country")
    hint = " For a gold of names alone, set geocoder=labels." if has_names else ""
    return table.build_missing_column_error("lat", "lon", hint=hint)


def build_empty_points(rows: Alignment) -> tuple[Floats, Floats]:
    """Return a NaN latitude and longitude for each of `rows`."""
    return np.full(len(rows), np.nan), np.full(len(rows), np.nan)


def scatter_points(rows: Alignment, lat: Floats, lon: Floats) -> Points:
    """Convert a point for each of `rows` to a point for each item."""
    index, distinct = factorize_points(lat, lon, require_unique=rows.has_repeated_items)
    return Points(rows.items, rows.scatter_codes(index), distinct)


def _read_optional_slices(rows: Alignment, names: Sequence[str]) -> dict[str, Coded]:
    """Return those of the slices `names` for which the table has a column, even one with another role."""
    table, slices = rows.table, {}
    for name in names:
        for column in range(len(table.raw.column_names)):
            if table.get_words(column) == column_names.split_words(name):
                table.assign_role(get_slice_role(name), column)
                slices[name] = rows.encode_by_item(column)
    return slices
