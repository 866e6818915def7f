"""The validation of an online geocoder's settings. No test sends a request."""

import pytest

from evalrunner.geocoding.online.nominatim import Nominatim
from evalrunner.utils.errors import UserError

PRIVATE_URL = "http://127.0.0.1:8080"


@pytest.mark.parametrize(
    "url",
    [
        *("", "localhost:8080", "ftp://localhost", "http://", "http://localhost:port", "http://local host"),
        *("http://localhost?key=hunter2", "http://ann:hunter2/x@localhost", "http://ann:1/hunter2@localhost"),
    ],
)
def test_invalid_url_raises_without_quoting_it(url):
    with pytest.raises(UserError, match=r"geocoder\.url must look like") as error:
        Nominatim(url=url)
    assert "hunter2" not in str(error.value)


@pytest.mark.parametrize(
    ("name", "value"),
    [
        *[("rate", 0), ("rate", float("nan")), ("concurrency", 0), ("concurrency", 1.5), ("timeout", -1)],
        *[("retries", -1), ("retries", True), ("language", ""), ("email", "a@b\nc"), ("cache", "")],
    ],
)
def test_invalid_value_raises(name, value):
    with pytest.raises(UserError, match=f"geocoder.{name} must be"):
        Nominatim(url=PRIVATE_URL, **{name: value})


def test_setting_of_other_geocoder_raises():
    with pytest.raises(UserError, match="Unknown nominatim setting 'file'"):
        Nominatim(url=PRIVATE_URL, file="cities.tsv")


def test_api_key_as_key_parameter_raises_without_quoting_it():
    with pytest.raises(UserError, match="parameter's name") as error:
        Nominatim(url=PRIVATE_URL, key_parameter="pk.another0123")
    assert "another" not in str(error.value)


def test_keyed_host_defaults_to_one_request_per_second():
    assert Nominatim(url=PRIVATE_URL, key_parameter="api_key").settings.rate == 1


@pytest.mark.parametrize(
    "url",
    [
        None,
        "http://nominatim.openstreetmap.org",
        " HTTPS://Nominatim.OpenStreetMap.ORG.:443/ui/ ",
        "https://ann:secret@nominatim.openstreetmap.org:8443",
        "https://nominatim.osm.org",
        "https://nominatim%2Eopenstreetmap.org",
        "https://nominatim。openstreetmap。org",
    ],
)
def test_public_url_variant_gets_public_limits(url):
    geocoder = Nominatim(url=url, rate=50, concurrency=8)
    assert geocoder.cache_key == "nominatim https://nominatim.openstreetmap.org zoom=10 language=en"
    assert (geocoder.settings.rate, geocoder.settings.concurrency) == (1, 1)


@pytest.mark.parametrize("url", ["https://nominatim.openstreetmap.org.example", "http://myosm.org"])
def test_similar_domain_is_not_public(url):
    assert not Nominatim(url=url).is_public


def test_public_server_keeps_lower_rate():
    assert Nominatim(rate=0.05).settings.rate == 0.05


def test_public_server_with_excessive_max_requests_raises():
    with pytest.raises(UserError, match="at most 20,000"):
        Nominatim(max_requests=20_001)


def test_public_server_with_key_parameter_raises():
    with pytest.raises(UserError, match="for a host that needs a key"):
        Nominatim(key_parameter="key")
