"""Configures geopy's clients to validate responses, reject redirects and keep secrets out of the log."""

import base64
import logging
import ssl
from collections.abc import Callable, Mapping
from functools import partial
from types import MappingProxyType
from urllib.request import HTTPRedirectHandler, HTTPSHandler, build_opener

import geopy
from geopy.adapters import AdapterHTTPError, URLLibAdapter
from geopy.exc import GeocoderParseError, GeopyError

from evalrunner.geocoding.online.settings import Settings
from evalrunner.utils.secrets import redact
from evalrunner.version import __version__

type ResponseValidator = Callable[[Mapping[str, object]], bool]  # whether a JSON body has the service's schema


class _RejectRedirectHandler(HTTPRedirectHandler):
    """Rejects redirects, which would send the points and the credentials to a server that the user did not name."""

    def redirect_request(self, *args: object) -> None:
        return None


class _ValidatingAdapter(URLLibAdapter):
    """Validates each response before geopy parses it, because geopy treats any empty JSON value as "no place"."""

    def __init__(self, is_valid_response: ResponseValidator, **options: object) -> None:
        super().__init__(**options)
        self._is_valid_response = is_valid_response
        self.urlopen = build_opener(_RejectRedirectHandler, HTTPSHandler(context=ssl.create_default_context())).open

    def get_json(self, url: str, **options: object) -> dict[str, object]:
        body = super().get_json(url, **options)
        if not (isinstance(body, dict) and self._is_valid_response(body)):
            raise GeocoderParseError
        return body


class NominatimClient(geopy.Nominatim):
    """geopy's Nominatim client, extended for commercial hosts. `extra_parameters` carries such a host's API key."""

    extra_parameters: Mapping[str, str] = MappingProxyType({})

    def _construct_url(self, base_api: str, params: Mapping[str, object]) -> str:
        return super()._construct_url(base_api, {**params, **self.extra_parameters})

    def reverse(self, point: tuple[float, float], **options: object) -> geopy.Location | None:
        """Return the location at `point`, or None if the server has no place there."""
        try:
            return super().reverse(point, **options)
        except GeopyError as error:
            # LocationIQ sends Nominatim's "no place" response with the status 404.
            cause = error.__cause__
            if isinstance(cause, AdapterHTTPError) and cause.status_code == 404 and "Unable to geocode" in cause.text:
                return None
            raise


def create_client[Client: geopy.geocoders.base.Geocoder](
    client_class: type[Client], settings: Settings, is_valid_response: ResponseValidator, **options: str
) -> Client:
    """Return an instance of `client_class` for the server in `settings`. `options` go to its constructor."""
    scheme, domain = settings.server.url.split("://", 1)
    contact = f"; {settings.email}" if settings.email else ""
    client = client_class(
        scheme=scheme,
        domain=domain,
        timeout=settings.timeout,
        user_agent=f"evalrunner/{__version__} (evaluation of geolocation systems{contact})",
        adapter_factory=partial(_ValidatingAdapter, is_valid_response),
        **options,
    )
    if settings.server.credentials:
        token = base64.b64encode(":".join(settings.server.credentials).encode()).decode()
        client.headers["Authorization"] = f"Basic {token}"
    return client


def _redact_record(record: logging.LogRecord) -> bool:
    record.msg, record.args = redact(record.getMessage()), ()
    return True


logging.getLogger("geopy").addFilter(_redact_record)  # geopy logs each URL, including the API key
