"""A fake Nominatim and Google server on loopback, with scripted responses and faults."""

import json
import threading
import time
from collections import deque
from dataclasses import dataclass, field
from enum import Enum, auto
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from urllib.parse import parse_qsl, urlsplit

from tests.support import wait_until


class Fault(Enum):
    """A transport failure, which can replace a `Response`."""

    HANG = auto()
    DISCONNECT = auto()
    TRUNCATED_BODY = auto()


@dataclass
class Response:
    body: object = ""  # a string is sent verbatim, and any other value as JSON
    status: int = 200
    headers: dict = field(default_factory=dict)


@dataclass
class Request:
    path: str
    query: dict
    headers: dict
    time: float

    @property
    def point(self):
        text = self.query.get("latlng") or f"{self.query['lat']},{self.query['lon']}"
        return tuple(map(float, text.split(",")))


def build_nominatim_response(**components):
    """Return a response with the address `components`, in which `lvl4` abbreviates `ISO3166-2-lvl4`."""
    address = {key.replace("lvl", "ISO3166-2-lvl"): name for key, name in components.items()}
    return Response({"lat": "0", "lon": "0", "display_name": "somewhere", "address": address})


def build_google_result(types, **names_by_component_type):
    """Return one of Google's results. A component is given as a name, or as `(long_name, short_name)`."""
    components = []
    for component_type, name in names_by_component_type.items():
        long_name, short_name = name if isinstance(name, tuple) else (name, name)
        components.append({"long_name": long_name, "short_name": short_name, "types": [component_type]})
    location = {"formatted_address": "somewhere", "geometry": {"location": {"lat": 0, "lng": 0}}}
    return {"types": types, "address_components": components, **location}


def build_google_response(*results):
    return Response({"status": "OK", "results": results})


def build_grid_response(request):
    """Respond from a grid whose cities, counties, states and countries are squares of 1, 3, 9 and 45 degrees."""
    lat, lon = request.point
    city, county, state = (f"{lat // size:.0f} by {lon // size:.0f}" for size in (1, 3, 9))
    code = chr(ord("A") + int(lat + 90) // 45) + chr(ord("A") + int(lon + 180) // 45)
    if "latlng" in request.query:
        areas = {"administrative_area_level_2": county, "administrative_area_level_1": state}
        result = build_google_result(["political"], locality=city, country=(f"Land {code}", code), **areas)
        return build_google_response(result)
    country = {"country": f"Land {code}", "country_code": code.lower()}
    return build_nominatim_response(city=city, county=county, state=state, lvl4=f"{code}-{state}", **country)


def build_grid_points(count):
    """Return `count` points in the grid's cities "10 by 0", "10 by 1" and so on."""
    return [(10.5, index + 0.5) for index in range(count)]


def write_points(path, points):
    """Write `points` as a CSV file with the columns id, lat and lon."""
    rows = [f"u{index},{lat},{lon}\n" for index, (lat, lon) in enumerate(points)]
    Path(path).write_text("id,lat,lon\n" + "".join(rows))


class FakeGeocoderServer(ThreadingHTTPServer):
    """A server that runs within a `with` block.

    Attributes:
        queued_responses: A `Response` or a `Fault` for each of the next requests. None defers to `respond`.
        respond: Takes a `Request` and returns its response, once the queue is empty.
        requests: The requests received so far.
    """

    request_queue_size = 128

    def __init__(self):
        super().__init__(("127.0.0.1", 0), _RequestHandler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.queued_responses = deque()
        self.respond = build_grid_response
        self.requests = []
        self.shutdown_event = threading.Event()
        self._lock = threading.Lock()

    def __enter__(self):
        threading.Thread(target=self.serve_forever, kwargs={"poll_interval": 0.01}, daemon=True).start()
        return self

    def __exit__(self, *exception_info):
        self.shutdown_event.set()
        self.shutdown()
        self.server_close()

    @property
    def requested_points(self):
        return [request.point for request in self.requests]

    def wait_for_requests(self, request_count):
        wait_until(lambda: len(self.requests) >= request_count)

    def dispatch_request(self, request):
        """Record `request`, and return its `Response` or `Fault`."""
        with self._lock:
            self.requests.append(request)
            response = self.queued_responses.popleft() if self.queued_responses else None
        return response or self.respond(request)

    def handle_error(self, request, client_address):
        """Ignore connection errors, because tests kill their clients."""


class _RequestHandler(BaseHTTPRequestHandler):
    def do_GET(self):
        url = urlsplit(self.path)
        request = Request(url.path, dict(parse_qsl(url.query)), dict(self.headers), time.monotonic())
        match self.server.dispatch_request(request):
            case Fault.HANG:
                self.server.shutdown_event.wait()
            case Fault.DISCONNECT:
                pass
            case Fault.TRUNCATED_BODY:
                self._write_response(Response('{"address": {', headers={"Content-Length": "500"}))
            case response:
                self._write_response(response)

    def log_message(self, *args):
        """Suppress the access log."""

    def _write_response(self, response):
        body = (response.body if isinstance(response.body, str) else json.dumps(response.body)).encode()
        self.send_response(response.status)
        for name, value in {"Content-Length": len(body), **response.headers}.items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(body)
