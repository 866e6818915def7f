"""Redacts passwords and API keys from text that is printed or stored."""

import os
import re
from urllib.parse import quote_plus

GOOGLE_KEY_VARIABLE = "GOOGLE_MAPS_API_KEY"
NOMINATIM_KEY_VARIABLE = "NOMINATIM_API_KEY"
REDACTED = "***"

# Users type passwords unescaped, so if a URL is ambiguous, the longer match is redacted.
_URL_PASSWORD = re.compile(
    r"""
    (://[^\s:/\[]*:)                        # the user's name
    (?!\d+(?:["'],|(?:/[^\s@]*)?\?\w+=))    # not a port, with an @ in a later field or in the query
    (?: (?:(?!://)\S)+                      # up to the last @ before the next URL
      | (?!\d+\b)\S[^\n@]*                  # or, with spaces in it, up to the first
    )(?=@)
    """,
    re.VERBOSE,
)
_SECRET_PARAMETER = re.compile(
    r"""([?&;][\w.-]*(?:key|token|password|passwd|pwd|secret|signature)=)[^\s&"]*[^\s&"']""", re.IGNORECASE
)
_GOOGLE_KEY = re.compile(r"AIza[\w-]{35}")
_MIN_KEY_LENGTH = 8  # a placeholder such as "test" would redact ordinary words


def get_api_key(variable: str) -> str:
    """Return the API key in the environment variable `variable`, or an empty string."""
    return os.environ.get(variable, "").strip()


def redact(text: str) -> str:
    """Return `text` without the geocoders' API keys, and without the passwords, keys and tokens in its URLs."""
    for key in map(get_api_key, (GOOGLE_KEY_VARIABLE, NOMINATIM_KEY_VARIABLE)):
        if len(key) >= _MIN_KEY_LENGTH:
            text = text.replace(key, REDACTED).replace(quote_plus(key), REDACTED)
    text = _GOOGLE_KEY.sub(REDACTED, text)
    text = _URL_PASSWORD.sub(rf"\1{REDACTED}", text)
    return _SECRET_PARAMETER.sub(rf"\1{REDACTED}", text)
