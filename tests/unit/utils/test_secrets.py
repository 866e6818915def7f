"""The redaction of passwords and API keys in text."""

import pytest

from evalrunner.utils.secrets import redact


@pytest.mark.parametrize(
    "password",
    ["plain", "p@ss", "a/b", "a#b?c", "a:b", "%40%2F", "it's\"", "12345", "123/x", "two words", "a://b", "é[]"],
)
@pytest.mark.parametrize(
    "text",
    [
        "http://ann:{}@localhost:8080/osm",
        "uri: 'postgresql+psycopg://ann@corp:{}@[::1]:5432/db'\nemail: ann@example.org",
        "Can't reach redis://:{}@db. Write to ann@example.org.",
        "geocoder.url=http://one:80,https://a:{0}@two,https://b:{0}@three",
    ],
)
def test_redact_masks_password_in_url(text, password):
    assert redact(text.format(password)) == text.format("***")


@pytest.mark.parametrize("name", ["key", "api_key", "access_token", "Password", "X-Amz-Signature"])
def test_redact_masks_secret_query_parameter(name):
    text = "'https://host/a?{0}={1}&zoom=10&{0}={1}' failed"
    assert redact(text.format(name, "s3%2F.cr'et")) == text.format(name, "***")


def test_redact_masks_google_key_by_value_and_by_pattern(monkeypatch):
    monkeypatch.setenv("GOOGLE_MAPS_API_KEY", key := "made-up-key-0123456789")
    assert redact(f"{key}, and AIza{'x' * 35} too") == "***, and *** too"


@pytest.mark.parametrize(
    "text",
    [
        "http://localhost:8080/osm and ann@example.org",
        "http://[::1]:8080/reverse?email=ann@example.org",
        "http://localhost:8080/reverse?email=ann@example.org",
        '{"url":"http://localhost:8080","email":"ann@example.org"}',
        "ssh://git@example.org:22/x sqlite:///C:/runs/a@b.db",
        "tests.csv has key=value",
    ],
)
def test_redact_leaves_other_text_unchanged(text, monkeypatch):
    monkeypatch.setenv("GOOGLE_MAPS_API_KEY", "test")
    assert redact(text) == text
