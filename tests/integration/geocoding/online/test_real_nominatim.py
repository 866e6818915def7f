"""A real Nominatim on loopback, with the map in scripts/nominatim_server.osm."""

import os
import socket
import subprocess
import sys
from pathlib import Path

import pytest

from evalrunner.data.places import DEFAULT_GRANULARITIES
from evalrunner.geocoding.offline import Offline
from evalrunner.geocoding.online.nominatim import Nominatim
from tests.support import ROOT, find_free_port, read_scores, require, require_program, wait_until
from tests.support.geocoder_server import write_points
from tests.support.geocoding import (
    count_distinct_places,
    get_country_codes,
    get_first_address,
    get_place_names,
    resolve_points,
)
from tests.support.subprocesses import TABLES_ONLY

SERVER_SCRIPT = ROOT / "scripts" / "nominatim_server.sh"
USA, UK = "United States", "United Kingdom"
# For each location: its point, and the expected city, county, state and country.
LOCATIONS = {
    "Springfield, IL": ((39.8, -89.65), ["Springfield", "Sangamon County", "Illinois", USA]),
    "Springfield, MO": ((37.2, -93.3), ["Springfield", "Greene County", "Missouri", USA]),
    "countryside": ((39.55, -89.9), [None, "Sangamon County", "Illinois", USA]),
    "Chicago in Cook": ((41.8, -87.7), ["Chicago", "Cook County", "Illinois", USA]),
    # Nominatim returns the address of the city object, and therefore its main county.
    "Chicago in DuPage": ((41.8, -88.05), ["Chicago", "Cook County", "Illinois", USA]),
    # A county within a city is a `city_district` to Nominatim.
    "Brooklyn": ((40.65, -73.95), ["New York", None, "New York", USA]),
    "Queens": ((40.7, -73.8), ["New York", None, "New York", USA]),
    "the rest of New York": ((40.85, -73.9), ["New York", None, "New York", USA]),
    "Berlin": ((52.5, 13.4), ["Berlin", None, "DE-BE", "Germany"]),
    "Neustadt, Coburg": ((50.3, 11.1), ["Neustadt", "Landkreis Coburg", "Bavaria", "Germany"]),
    "Neustadt, Kelheim": ((48.8, 11.8), ["Neustadt", "Landkreis Kelheim", "Bavaria", "Germany"]),
    "Shinjuku": ((35.6938, 139.7034), ["Tokyo", None, "Tokyo", "Japan"]),
    "Katsushika": ((35.725, 139.854), ["Tokyo", None, "Tokyo", "Japan"]),
    "Hachiōji": ((35.66, 139.32), ["Hachiōji", None, "Tokyo", "Japan"]),
    "Yokohama": ((35.45, 139.63), ["Yokohama", None, "Kanagawa", "Japan"]),
    "Dongcheng": ((39.915, 116.404), ["Beijing", None, "CN-BJ", "China"]),
    "Haidian": ((40.0, 116.2755), ["Beijing", None, "CN-BJ", "China"]),
    "Kadıköy": ((40.99, 29.03), ["Istanbul", None, "İstanbul", "Turkey"]),
    "Eyüpsultan": ((41.05, 28.917), ["Istanbul", None, "İstanbul", "Turkey"]),
    "Jakarta Barat": ((-6.2, 106.8), ["Jakarta", None, "ID-JK", "Indonesia"]),
    "Jakarta Pusat": ((-6.194, 106.823), ["Jakarta", None, "ID-JK", "Indonesia"]),
    "Westminster": ((51.5074, -0.1278), ["London", None, "England", UK]),
    "Camden": ((51.539, -0.1426), ["London", None, "England", UK]),
    "the City": ((51.515, -0.09), ["London", None, "England", UK]),
    "Sudbury": ((52.041, 0.74), ["Sudbury", "Suffolk", "England", UK]),
    "a suburb of Sudbury": ((52.031, 0.711), ["Sudbury", "Suffolk", "England", UK]),
    "Hadleigh": ((52.04, 0.94), ["Hadleigh", "Suffolk", "England", UK]),
    "a village 8 km from Sudbury": ((52.11, 0.75), ["Babergh", "Suffolk", "England", UK]),
    "Wan Chai": ((22.277, 114.175), ["Hong Kong", "Wan Chai District", "Hong Kong", "Hong Kong"]),
    "the rest of Hong Kong": ((22.38, 114.19), ["Hong Kong", None, "Hong Kong", "Hong Kong"]),
    "Macao": ((22.1987, 113.5439), ["Macao", None, "Macao", "Macao"]),
    "San Juan": ((18.4655, -66.1057), ["San Juan", None, "Puerto Rico", "Puerto Rico"]),
    "a city without a boundary": ((40.69, -89.59), ["Peoria", None, "Illinois", USA]),
    "a town without a boundary": ((37.95, -91.77), [None, None, "Missouri", USA]),
    "off the map": ((48.85, 2.35), [None, None, None, "France"]),
    "at sea": ((1e-05, 50), [None] * 4),
}


class NominatimServer:
    def __init__(self, log_path):
        self.log_path, self.port = log_path, find_free_port()
        self.url = f"http://127.0.0.1:{self.port}"

    def is_listening(self):
        with socket.socket() as probe:
            return probe.connect_ex(("127.0.0.1", self.port)) == 0

    def count_requests(self):
        return self.log_path.read_text().count("GET /reverse")


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    require_program("osm2pgsql")
    require(any(Path("/usr/share/postgresql").glob("*/extension/postgis.control")), "PostgreSQL with PostGIS")
    is_installed = subprocess.run([SERVER_SCRIPT, "--is-installed"]).returncode == 0
    require(is_installed, "Nominatim, which scripts/nominatim_server.sh --install installs")
    server = NominatimServer(tmp_path_factory.mktemp("nominatim") / "server.log")
    environment = os.environ | {"PYTHON": sys.executable, "PYTHONUNBUFFERED": "1"}
    with (
        server.log_path.open("w") as log,
        subprocess.Popen([SERVER_SCRIPT, str(server.port)], stdout=log, stderr=log, env=environment) as process,
    ):
        try:
            wait_until(lambda: process.poll() is not None or server.is_listening(), seconds=900)
            assert process.poll() is None, server.log_path.read_text()
            yield server
        finally:
            process.terminate()


def get_points(location_names):
    return [LOCATIONS[name][0] for name in location_names]


def write_inputs(server, gold_locations, predicted_locations):
    """Write the gold and one run, and return the overrides that evaluate them with `server`."""
    write_points("gold.csv", get_points(gold_locations))
    write_points("run.csv", get_points(predicted_locations))
    inputs = ("task=geolocation", "task.gold=gold.csv", "systems.runs=run.csv")
    return *inputs, "geocoder=nominatim", f"geocoder.url={server.url}", *TABLES_ONLY


@pytest.mark.parametrize(("point", "expected"), LOCATIONS.values(), ids=LOCATIONS)
def test_resolve_returns_expected_address(server, point, expected):
    assert get_first_address(resolve_points(Nominatim(url=server.url), [point])) == expected


@pytest.mark.parametrize(
    ("location_names", "city_count"),
    [
        (["Springfield, IL", "Springfield, MO"], 2),
        (["Neustadt, Coburg", "Neustadt, Kelheim"], 2),
        (["Chicago in Cook", "Chicago in DuPage"], 1),
        (["Brooklyn", "Queens", "the rest of New York"], 1),
        (["Shinjuku", "Katsushika", "Hachiōji", "Yokohama"], 3),
        (["Dongcheng", "Haidian"], 1),
        (["Kadıköy", "Eyüpsultan"], 1),
        (["Jakarta Barat", "Jakarta Pusat"], 1),
        (["Westminster", "Camden", "the City"], 1),
        (["Sudbury", "a suburb of Sudbury", "Hadleigh"], 2),
        (["Wan Chai", "the rest of Hong Kong", "Macao"], 2),
    ],
)
def test_resolve_groups_points_by_city(server, location_names, city_count):
    places = resolve_points(Nominatim(url=server.url), get_points(location_names))
    assert count_distinct_places(places, "city") == city_count


def test_country_codes_match_offline_geocoder(server):
    points = [point for point, (*_, country) in LOCATIONS.values() if country]
    expected = get_country_codes(resolve_points(Offline(), points))
    assert get_country_codes(resolve_points(Nominatim(url=server.url), points)) == expected


def test_language_changes_names_but_not_country_codes(server):
    places = resolve_points(Nominatim(url=server.url, language="de"), get_points(["Neustadt, Coburg"]))
    assert get_place_names(places, "state") == ["Bayern"]
    assert places.country_codes.names == ["DE"]


def test_regional_map_logs_warning(server, caplog):
    resolve_points(Nominatim(url=server.url), get_points(["Berlin", "off the map"]))
    assert "only a country for 1 of 2 points" in caplog.text


def test_rerun_sends_no_request_and_reproduces_scores(server, cli):
    location_names = ["Berlin", "Sudbury", "Shinjuku", "off the map", "at sea"]
    overrides = write_inputs(server, location_names, location_names[::-1])
    initial_count = server.count_requests()

    cli(*overrides, "out=first")
    cli(*overrides, "out=second")

    assert server.count_requests() - initial_count == len(location_names) + 1  # Sudbury takes a second request
    assert Path("first/scores.csv").read_text() == Path("second/scores.csv").read_text()


def test_accuracy_matches_manual_count(server, cli):
    gold_and_prediction = [
        ("Chicago in Cook", "Chicago in DuPage"),  # correct at every granularity
        ("Springfield, IL", "countryside"),  # correct county, state and country
        ("Neustadt, Coburg", "Neustadt, Kelheim"),  # correct state and country
        ("Springfield, MO", "Springfield, IL"),  # correct country
    ]
    cli(*write_inputs(server, *zip(*gold_and_prediction, strict=True)), "out=out")
    scores = read_scores("out")
    assert [scores[granularity, "run", "acc"] for granularity in DEFAULT_GRANULARITIES] == [0.25, 0.5, 0.75, 1]
