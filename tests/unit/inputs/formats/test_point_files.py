"""Each file format gives the clean file's points, a note, or an error that names the cause."""

import gzip

import numpy as np
import pandas as pd
import pytest

from evalrunner import UserError
from tests.support.input_samples import (
    CSV,
    FRAME,
    LISTING,
    POINT_FILES,
    RECORDS,
    ROWS,
    format_geojson,
    read_run,
    replace_header,
)
from tests.support.inputs import (
    build_workbook,
    format_json,
    format_json_lines,
    read_gold_points,
)


def list_rows(points):
    return sorted(zip(points.items.keys.to_pylist(), points.lat.tolist(), points.lon.tolist(), strict=True))


@pytest.mark.parametrize("content", POINT_FILES.values(), ids=POINT_FILES)
def test_read_points_gives_same_values_for_each_format(content):
    assert list_rows(read_gold_points(content)) == sorted(ROWS)
    points, notes = read_run(content)
    assert list_rows(points) == sorted(ROWS) and not notes


def test_read_run_prefers_predicted_columns_to_gold_columns():
    both = FRAME.rename(columns={"lat": "predicted_lat", "lon": "predicted_long"}).assign(gt_lat=9, gt_long=9)
    assert list_rows(read_run(both.to_csv(index=False))[0]) == sorted(ROWS)


def test_read_run_accepts_column_path_or_number():
    nested = format_json_lines({"who": i, "at": {"xy": [lon, lat]}} for i, lat, lon in ROWS)
    assert list_rows(read_run(nested, **{"id": "who", "lat": "at.xy.1", "lon": "at.xy.0"})[0]) == sorted(ROWS)
    headerless = CSV.partition("\n")[2]
    assert list_rows(read_run(headerless, **{"id": "1", "lat": "2", "lon": "3"})[0]) == sorted(ROWS)


@pytest.mark.parametrize(
    "content",
    [
        '{"id": 12, "lat": 1, "lon": 2}\n{"id": 1234567890123456789, "lat": 3, "lon": 4}',
        pd.DataFrame({"id": [12, 1234567890123456789], "lat": [1, 3], "lon": [2, 4]}).to_parquet(),
        build_workbook([["id", "lat", "lon"], [12, 1, 2], ["1234567890123456789", 3, 4]]),
    ],
    ids=["json", "parquet", "xlsx"],
)
def test_read_run_matches_numeric_id_to_its_text(content):
    gold = {"12": {"lat": 1, "lon": 2}, "1234567890123456789": {"lat": 3, "lon": 4}}
    assert read_run(content, gold=gold)[0].lat.tolist() == [1, 3]


def test_read_run_counts_rows_outside_gold():
    points, notes = read_run(CSV + "\nmean error,median error\nother,999,text\n")
    assert list_rows(points) == sorted(ROWS) and "ignored 2 rows" in notes[0]


@pytest.mark.parametrize(
    "content",
    [
        CSV.replace("1.5", ""),
        CSV.replace("1.5", "null"),
        CSV.replace("1.5", "NaN"),
        format_json_lines(RECORDS).replace("1.5", "null"),
        format_json_lines(RECORDS).replace("1.5", "NaN"),
        format_json(LISTING | {"007": None}),
    ],
)
def test_read_run_treats_empty_coordinate_as_missing(content):
    points, _ = read_run(content)
    assert np.isnan(points.lat).tolist() == np.isnan(points.lon).tolist() == [True] + [False] * 5


SWAPPED = "id,lat,lon\n" + "".join(f"{i},{lon},{lat}\n" for i, lat, lon in ROWS if abs(lon) < 90)
REFUSED = {
    "two answers": (CSV + "007,2,3\n", "id '007' occurs twice"),
    "a repeated key": (format_json(LISTING)[:-1] + ', "NA": {"lon": "1", "lat": "2"}}', "id 'NA' occurs twice"),
    "a repeated field": (
        format_json_lines(RECORDS).replace('"lat": 1.5', '"lat": 1.5, "lat": 2'),
        "id '007'.*two different",
    ),
    "beyond 90 by a swap": (replace_header("id,lon,lat"), "look swapped"),
    "swapped in range": (SWAPPED, r"look swapped.*systems\.columns\.lat=lon"),
    "no id in common": ("id,lat,lon\nx1,1,2\n", "no id in common.*'x1'.*'007'"),
    "rounded ids": ("id,lat,lon\n2.2052E+17,1,2\n", r"spreadsheet has rounded ids such as 2\.2052E\+17"),
    "some ids rounded": (CSV.replace("1234567890123456789", "1.23457E+18"), "spreadsheet has rounded"),
    "ids rounded in a workbook": (
        build_workbook([["id", "lat", "lon"], [1234567890123456789, 1, 2]]),
        "spreadsheet has rounded",
    ),
    "zeros stripped": (CSV.replace("007", "7"), "'7' looks like the gold's id '007'"),
    "two latitudes": (
        FRAME.rename(columns={"lat": "home_lat"}).assign(work_lat=1).to_csv(index=False),
        r"lat=home_lat.*lat=work_lat",
    ),
    "only the gold's coordinates": (replace_header("id,gt_lat,gt_lon"), r"'gt_lat'.*systems\.columns\.lat"),
    "half of two points": (replace_header("id,pred_lat,lon"), "goes with 'pred_lat'"),
    "two sheets": (build_workbook(*[[["id", "lat", "lon"], *ROWS]] * 2), "sheets .* could each"),
    "not a point": (format_geojson().replace("Point", "Polygon"), "not a Point"),
    "an unclosed quote": (
        FRAME.assign(text=['"a,', *"bcdef"]).to_csv(index=False, quoting=3, escapechar=" ").replace(" ,", ","),
        "quote on line 2 is not closed",
    ),
    "unquoted decimal commas": (CSV.replace("1.5", "1,5"), "line 2 has 4 cells"),
    "empty": ("", "empty"),
    "header only": ("id,lat,lon\n", "no rows"),
    "truncated csv": (CSV[:-8], "line 7 has 2 cells.*truncated"),
    "truncated quoted csv": (FRAME.to_csv(index=False, quoting=1)[:-4], "truncated"),
    "truncated json": (format_json(LISTING)[:-1], "truncated"),
    "truncated json lines": (format_json_lines(RECORDS)[:-4], "truncated"),
    "truncated gzip": (gzip.compress(CSV.encode())[:-9], "truncated"),
    "truncated parquet": (FRAME.to_parquet()[:-9], "truncated"),
    "truncated xlsx": (POINT_FILES["xlsx"][:-99], "truncated zip archive or workbook"),
}


@pytest.mark.parametrize(("content", "message"), REFUSED.values(), ids=REFUSED)
def test_read_run_refuses_invalid_file(content, message):
    with pytest.raises(UserError, match=f"^file: .*{message}"):
        read_run(content)


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (CSV.replace("1.5", ""), "id '007' has no coordinate"),
        (CSV.replace("1.5", "91"), "id '007' has '91' and '-70.25', which is off the globe"),
        (CSV.replace("1.5", "inf"), "id '007' has 'inf'"),
        (CSV.replace("1.5", "about 1.5"), "id '007' has 'about 1.5' and '-70.25', which is not a point"),
        (replace_header("id,lon,lat"), "id 'NA' has '100.0'.*swapped"),
        (CSV + ",1,2\n", "empty id"),
        (CSV + "Total,6.75,57.5\n", "a summary"),
    ],
)
def test_read_gold_refuses_invalid_file(content, message):
    with pytest.raises(UserError, match=message):
        read_gold_points(content)
