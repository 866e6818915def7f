"""The same points, and the same RepLab labels, in each supported file format."""

import gzip
import json

import pandas as pd

from tests.support.inputs import (
    build_workbook,
    format_json,
    format_json_lines,
    read_run_points,
)

ROWS = [
    ("007", 1.5, -70.25),
    ("NA", 0.5, 100.0),
    ("1e3", 0.0, 0.00001),
    ("483049821", -33.75, 0.0),
    ("1234567890123456789", 60.0, 10.75),
    ("Zoë", -22.5, 17.0),
]
FRAME = pd.DataFrame(ROWS, columns=["id", "lat", "lon"])
RECORDS = FRAME.to_dict("records")
CSV = FRAME.to_csv(index=False, lineterminator="\n")
LISTING = {i: {"lon": str(lon), "lat": str(lat)} for i, lat, lon in ROWS}


def format_geojson(**extra):
    found = [
        {"type": "Feature", **extra, "properties": {"id": i}, "geometry": {"type": "Point", "coordinates": [lon, lat]}}
        for i, lat, lon in ROWS
    ]
    return format_json({"type": "FeatureCollection", "features": found})


def replace_header(header):
    return CSV.replace("id,lat,lon", header)


def read_run(content, gold=FRAME, **columns):
    points, input_log = read_run_points(content, gold, "file", **columns)
    return points, [note for note in input_log.format_notes() if "equals the gold" not in note]


POINT_FILES = {
    "listing 1, strings": format_json(LISTING),
    "listing 1, numbers": format_json({i: {"lat": lat, "lon": lon} for i, lat, lon in ROWS}),
    "listing 1, indented and escaped": json.dumps(LISTING, indent=2),
    "listing 1, with the paper's trailing comma": format_json(LISTING)[:-1] + ", }",
    "listing 1, an entry a line": format_json_lines({i: point} for i, point in LISTING.items()),
    "json lines": format_json_lines(RECORDS),
    "json array": format_json(RECORDS),
    "json array in a wrapper": format_json({"model": "m", "predictions": RECORDS}),
    "json by column": FRAME.to_json(),
    "w-nut test": format_json_lines(
        {"hashed_user_id": i, "city": "a-b-cc", "lat": lat, "lon": lon} for i, lat, lon in ROWS
    ),
    "w-nut validation": format_json_lines(
        {"tweet_id": i, "tweet_city": "x", "tweet_latitude": str(lat), "tweet_longitude": str(lon)}
        for i, lat, lon in ROWS
    ),
    "nested json": format_json_lines({"user": {"id": i}, "geo": {"lat": lat, "lng": lon}} for i, lat, lon in ROWS),
    "geojson": format_geojson(),
    "geojson with row numbers as ids": format_geojson(id=0),
    "geojson with a careless type": format_geojson().replace('"Feature"', '"feature"', 1),
    "json in a code fence, with a comment": f"```json\n// mine\n{format_json(LISTING)}\n```",
    "parquet": FRAME.to_parquet(),
    "xlsx": build_workbook([["Notes"]], [["Title"], [], ["ID", "Lat", "Lon"], *ROWS]),
    "gzip": gzip.compress(CSV.encode()),
    "tabs": CSV.replace(",", "\t"),
    "pipes": CSV.replace(",", "|"),
    "semicolons and decimal commas": FRAME.to_csv(index=False, sep=";", decimal=","),
    "quoted decimal commas": FRAME.to_csv(index=False, decimal=","),
    "all quoted": FRAME.to_csv(index=False, quoting=1),
    "quoted, with spaces after commas": FRAME.assign(note="a, b").to_csv(index=False, quoting=1).replace('","', '", "'),
    "utf-8 bom": CSV.encode("utf-8-sig"),
    "utf-16": CSV.encode("utf-16"),
    "utf-16 json": format_json(LISTING).encode("utf-16"),
    "windows-1252": CSV.encode("cp1252"),
    "latin-1": FRAME.assign(note="\x81").to_csv(index=False).encode("latin-1"),
    "decomposed accents": CSV.replace("ë", "e\u0308"),
    "crlf": CSV.replace("\n", "\r\n"),
    "cr": CSV.replace("\n", "\r"),
    "no final newline": CSV.rstrip(),
    "title and blank rows": "My results, final\n\n,,\n" + CSV,
    "a title that names the columns": "user id, lat, lon of each\n" + CSV,
    "blank rows within": CSV.replace("\nNA", "\n\n,,\n  \nNA"),
    "spaces around cells": CSV.replace(",", " , "),
    "trailing separators": CSV.replace("\n", ",\n").replace("lon,", "lon"),
    "extra columns, any order": FRAME.assign(place_id=7, note="x")[::-1][
        ["note", "lon", "place_id", "id", "lat"]
    ].to_csv(),
    "line breaks in a text": FRAME.assign(text="one,\ntwo, three, four, five").to_csv(index=False),
    "stray quotes in a text": FRAME.assign(text=['"a', "b", 'c"', "d", '"e', "f"]).to_csv(
        index=False, sep="\t", quoting=3
    ),
    "capitals": replace_header("IMG_ID,LAT,LON"),
    "long names": replace_header("user_id,Latitude,Longitude (deg)"),
    "short names": replace_header("userId,lat,lng"),
    "long": replace_header("id,lat,long"),
    "signs and exponents": CSV.replace("1.5", "+1.5").replace("0.5,", ".5,").replace("-", "−").replace("e−", "e-"),
    "longitudes from 0 to 360": CSV.replace("-70.25", "289.75"),
    "id beside user_id": FRAME.assign(user_id=list(FRAME["id"])[::-1]).to_csv(index=False),
    "en dash as minus": CSV.replace(",-", ",–"),
    "a row repeated": CSV + CSV.splitlines()[1],
    "two files joined": CSV + CSV,
    "a key repeated exactly": format_json(LISTING)[:-1] + ', "NA": {"lon": "100", "lat": "0.50"}}',
}


REPLAB = '"E1"\t"11"\t"ALERT"\n"E1"\t"12"\t"MILDLY_IMPORTANT"\n"E2"\t"11"\t"UNIMPORTANT"\n'
HEADER = '"entity_id"\t"tweet_id"\t"topic_priority"\n'
REPLAB_FILES = {
    "its header": HEADER + REPLAB,
    "no header": REPLAB,
    "no header, and a first entity with one tweet": "".join(reversed(REPLAB.splitlines(True))),
    "a blank header": "\n" + REPLAB,
    "a junk line": "my run\n" + REPLAB,
    "a junk header": "a\tb\tc\n" + REPLAB,
    "labels in any case": HEADER + REPLAB.replace("MILDLY_IMPORTANT", "Mildly Important").replace("ALERT", "alert"),
    "columns in any order": "label,id,entity\nALERT,11,E1\nMILDLY_IMPORTANT,12,E1\nUNIMPORTANT,11,E2\n",
    "gold and predicted": "entity,id,gold,predicted\nE1,11,ALERT,ALERT\n"
    "E1,12,Mildly_important,MILDLY_IMPORTANT\nE2,11,UNIMPORTANT,UNIMPORTANT",
}
