"""Classifies a failed request: its description, the advice for the user, and whether to retry it."""

import math
from dataclasses import dataclass
from urllib.error import URLError

from geopy import exc
from geopy.adapters import AdapterHTTPError, get_retry_after

from evalrunner.utils.secrets import redact

MAX_MESSAGE_LENGTH = 300
CHECK_URL_ADVICE = "Check geocoder.url and that the server is running"
RETRY_LATER_ADVICE = "Try again later"


@dataclass
class RequestError(Exception):
    """A request that returned no usable response.

    Args:
        description: A predicate that follows the server's URL in a sentence, such as "returned HTTP 503".
        advice: A sentence for the user, without the final period.
        max_retry_count: The number of retries that can help. The lower of this and `geocoder.retries` applies.
        retry_after_seconds: The value of the Retry-After header, or 0.
        is_connection_error: Whether no connection was established.
    """

    description: str
    advice: str
    max_retry_count: float = math.inf
    retry_after_seconds: float = 0
    is_connection_error: bool = False


def classify_error(error: Exception, refusal_advice: str) -> RequestError:
    """Convert `error`, from geopy or from parsing a response. `refusal_advice` is used if access was denied."""
    cause = error.__cause__ or error.__context__
    message = redact(" ".join(str(error).split()))[:MAX_MESSAGE_LENGTH].rstrip(".")
    if isinstance(cause, AdapterHTTPError):
        return _classify_status(cause.status_code, cause.headers, refusal_advice)
    if isinstance(cause, URLError):
        return RequestError(f"is unreachable ({cause.reason})", CHECK_URL_ADVICE, is_connection_error=True)
    if isinstance(error, exc.GeocoderTimedOut):
        return RequestError("timed out", "Try again later, or raise geocoder.timeout")
    if isinstance(error, exc.GeocoderQuotaExceeded):
        # Google returns the same status for a transient rate limit and for an exhausted quota.
        advice = "Raise the quota, or try again later"
        return RequestError(f"reports that the quota is exceeded ({message})", advice, max_retry_count=2)
    if isinstance(error, exc.GeocoderQueryError):
        return RequestError(f"refused the request ({message})", refusal_advice, max_retry_count=0)
    if isinstance(error, exc.GeocoderParseError) or not isinstance(error, exc.GeopyError):
        return RequestError("returned a response that is not a geocoding result", CHECK_URL_ADVICE)
    return RequestError(f"failed ({message})", RETRY_LATER_ADVICE)


def _classify_status(status: int, headers: dict[str, str], refusal_advice: str) -> RequestError:
    if status in (408, 429) or status >= 500:
        advice = "Try again later, with a lower geocoder.rate" if status == 429 else RETRY_LATER_ADVICE
        delay_seconds = get_retry_after(headers) or 0
        delay_clause = f" and requested a delay of {delay_seconds:,.0f} s" if delay_seconds else ""
        return RequestError(f"returned HTTP {status}{delay_clause}", advice, retry_after_seconds=delay_seconds)
    if status in (401, 402, 403, 407):
        return RequestError(f"refused the request (HTTP {status})", refusal_advice, max_retry_count=0)
    if status < 400:
        location = headers.get("location", "another URL").partition("?")[0]
        return RequestError(f"redirects to {location}", "Set geocoder.url to the server's final URL", max_retry_count=0)
    return RequestError(f"returned HTTP {status}", "Check that geocoder.url is the server's root", max_retry_count=0)
