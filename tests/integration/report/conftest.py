"""Fixtures for the tests of the HTML report."""

import pytest

from tests.support import browsers


@pytest.fixture(scope="module", params=["chromium", "firefox"])
def tab(request, tmp_path_factory):
    """Yield a tab of each browser."""
    if request.param == "chromium":
        tab = browsers.ChromiumTab(request.getfixturevalue("browser"))
        with tab.page:
            yield tab
    else:
        with browsers.launch_firefox(tmp_path_factory.mktemp("firefox")) as tab:
            yield tab
