"""`geocoder.levels`, and the regions that the features' properties define."""

import pytest

from evalrunner.geocoding.regions import Regions
from evalrunner.utils.errors import UserError
from tests.support.geocoding import get_place_codes, get_place_names, resolve_points
from tests.support.region_files import (
    ZONE_LEVELS,
    build_feature,
    build_ring,
    build_unit_square,
    resolve_zones,
    write_gdal_file,
    write_geojson,
)

SQUARE_CENTRES = [(0.5, 0.5), (0.5, 1.5)]


@pytest.fixture
def duplicate_name_file():
    return write_geojson(build_unit_square(0, code="Lee", state="AL"), build_unit_square(1, code="Lee", state="VA"))


@pytest.fixture
def two_layer_file():
    write_gdal_file("layers.gpkg", [(0, 0, 1, 1)], "towns", name=["A"], code=[1])
    return write_gdal_file("layers.gpkg", [(0, 0, 1e6, 1e6)], "lands", crs="EPSG:3857", name=["L"])


def test_nested_levels_accept_separate_features(caplog):
    land = build_feature(build_ring(0, 0, 9, 9), land="L", code=None)
    zone = build_feature(build_ring(1, 1, 2, 2), land="L", code="A")
    geocoder = Regions(write_geojson(land, zone), ZONE_LEVELS | {"land": "land"})
    places = resolve_points(geocoder, [(1.5, 1.5), (5, 5), (20, 20)])
    assert get_place_names(places, "zone") == ["A", None, None]
    assert get_place_names(places, "land") == ["L", "L", None]
    assert not caplog.text


def test_duplicate_values_form_one_region_with_warning(duplicate_name_file, caplog):
    places = resolve_points(Regions(duplicate_name_file, ZONE_LEVELS), SQUARE_CENTRES)
    assert get_place_codes(places, "zone") == [0, 0]
    assert "same code count as one zone. Duplicate values: 1, such as 'Lee'" in caplog.text


def test_joined_properties_distinguish_duplicate_values(duplicate_name_file, caplog):
    places = resolve_points(Regions(duplicate_name_file, {"zone": "code+state"}), SQUARE_CENTRES)
    assert get_place_names(places, "zone") == ["Lee, AL", "Lee, VA"]
    assert get_place_codes(places, "zone") == [0, 1]
    assert not caplog.text


def test_duplicate_values_at_middle_level_log_warning(caplog):
    file_name = write_geojson(*(build_unit_square(index, code=index, county="Lee", state=index) for index in (0, 1)))
    Regions(file_name, ZONE_LEVELS | {"county": "county", "state": "state"})
    assert "count as one county" in caplog.text


def test_property_values_are_converted_to_text(caplog):
    values = [0, 7.0, "7", "07", 2.5, 2**60 + 1, "NA", " é ", "", None, float("nan")]
    expected = ["0", "7", "7", "07", "2.5", "1152921504606846977", "NA", "é", None, None, None]
    file_name = write_geojson(*(build_unit_square(west, code=value) for west, value in enumerate(values)))
    assert resolve_zones(file_name, [(west + 0.5, 0.5) for west in range(len(values))]) == expected
    assert "3 of 11 features have no polygon or no value at any level" in caplog.text


def test_levels_accept_different_layers(two_layer_file):
    places = resolve_points(Regions(two_layer_file, {"zone": "code", "land": "lands.name"}), [(0.5, 0.5), (5, 5)])
    assert get_place_names(places, "zone") == ["1", None]
    assert get_place_names(places, "land") == ["L", "L"]


def test_property_in_several_layers_raises(two_layer_file):
    with pytest.raises(UserError, match=r"write towns\.name or lands\.name"):
        Regions(two_layer_file, {"zone": "name"})


@pytest.mark.parametrize(
    ("levels", "message"),
    [
        (None, r"geocoder\.levels\.zone=CODE\. The properties are: code"),
        ({"zone": "Code"}, "no property 'Code'.*Did you mean 'code'"),
        ({"distance": "code"}, "'distance' in geocoder.levels is reserved"),
        ({"all": "code"}, "'all' in geocoder.levels is reserved"),
        ({"lat": "code"}, "'lat' in geocoder.levels is reserved"),
        ({"a.b": "code"}, "must be a letter.*not 'a.b'"),
    ],
)
def test_invalid_levels_raise(levels, message):
    with pytest.raises(UserError, match=f"geocoder.file regions.geojson: .*{message}"):
        Regions(write_geojson(build_unit_square(0, code="A")), levels)


@pytest.mark.parametrize(
    ("features", "message"),
    [
        ([], "no features with properties"),
        ([build_unit_square(0, code=["A"])], "'code' holds a list"),
        ([build_feature(0, 0, geometry_type="Point", code="A")], "no feature has both a polygon"),
    ],
)
def test_features_without_usable_region_raise(features, message):
    with pytest.raises(UserError, match=f"geocoder.file regions.geojson: .*{message}"):
        Regions(write_geojson(*features), ZONE_LEVELS)
