"""One interface to Chromium, through Playwright, and to Firefox, through Marionette.

Playwright can drive only its own build of Firefox. Clicks, key presses and hovering are native browser events.
"""

from abc import ABC, abstractmethod
from contextlib import contextmanager

from tests.support import find_free_port, require_program, wait_until

WEBDRIVER_KEY_CODES = {"Enter": "\ue007", "ArrowRight": "\ue014", "ArrowDown": "\ue015"}


class Tab(ABC):
    """The queries that both browsers answer through JavaScript."""

    @abstractmethod
    def evaluate(self, function_source, argument=None):
        """Call the JavaScript function `function_source` with `argument` in the page, and return its result."""

    def get_texts(self, selector):
        """Return the text content of each element that matches `selector`."""
        script = "selector => [...document.querySelectorAll(selector)].map(element => element.textContent)"
        return self.evaluate(script, selector)

    def get_rows(self, table_id):
        """Return the cell texts of each data row of the table `table_id`."""
        script = """selector => [...document.querySelectorAll(selector)]
            .map(row => [...row.cells].map(cell => cell.textContent))"""
        return self.evaluate(script, f"#table-{table_id} tr[data-row]")

    def is_visible(self, selector):
        return self.evaluate("selector => document.querySelector(selector)?.checkVisibility() ?? false", selector)

    def wait_until_visible(self, selector):
        wait_until(lambda: self.is_visible(selector), 30)

    def wait_for_width(self, width):
        wait_until(lambda: self.evaluate("() => innerWidth") == width, 10)


class ChromiumTab(Tab):
    def __init__(self, browser):
        self.page = self.frame = browser.new_page()
        self.script_errors = []
        self.page.on("pageerror", self.script_errors.append)

    def open(self, url, width):
        self.page.set_viewport_size({"width": width, "height": 800})
        self.page.goto("about:blank")
        self.page.goto(url)
        self.frame = self.page

    @contextmanager
    def switch_to_iframe(self):
        self.frame = self.page.locator("iframe").element_handle().content_frame()
        self.frame.wait_for_url("blob:**")
        yield
        self.frame = self.page

    def evaluate(self, function_source, argument=None):
        return self.frame.evaluate(function_source, argument)

    def click(self, selector):
        self.frame.locator(selector).first.click()

    def hover_last_element(self, selector):
        self.frame.locator(selector).last.hover(force=True)

    def press_keys(self, selector, *keys):
        self.frame.locator(selector).first.focus()
        for key in keys:
            self.page.keyboard.press(key)


class FirefoxTab(Tab):
    script_errors = ()  # Marionette does not report them

    def __init__(self, marionette):
        self.driver = marionette

    def open(self, url, width):
        self.driver.navigate("about:blank")
        # The window cannot be as narrow as a phone, so this resizes the element that contains the page.
        with self.driver.using_context("chrome"):
            style = f"width: {width}px; min-width: {width}px; max-width: {width}px"
            self.driver.execute_script("gBrowser.selectedBrowser.style.cssText = arguments[0]", [style])
        self.driver.navigate(url)
        self.wait_for_width(width)

    @contextmanager
    def switch_to_iframe(self):
        self.driver.switch_to_frame(self._find_element("iframe"))
        yield
        self.driver.switch_to_frame()

    def evaluate(self, function_source, argument=None):
        return self.driver.execute_script(f"return ({function_source})(arguments[0])", [argument], sandbox=None)

    def click(self, selector):
        self.evaluate("selector => document.querySelector(selector).scrollIntoView({block: 'center'})", selector)
        self._find_element(selector).click()

    def hover_last_element(self, selector):
        element = self.driver.find_elements("css selector", selector)[-1]
        self.evaluate("element => element.scrollIntoView({block: 'center', inline: 'center'})", element)
        self.driver.actions.sequence("pointer", "mouse").pointer_move(0, 0, origin=element).perform()

    def press_keys(self, selector, *keys):
        self.evaluate("selector => document.querySelector(selector).focus()", selector)
        key_codes = "".join(WEBDRIVER_KEY_CODES[key] for key in keys)
        self.driver.actions.sequence("key", "keys").send_keys(key_codes).perform()

    def _find_element(self, selector):
        return self.driver.find_element("css selector", selector)


@contextmanager
def launch_firefox(profile_directory):
    """Yield a `FirefoxTab` of a headless Firefox that keeps its files in `profile_directory`."""
    from marionette_driver.marionette import Marionette

    # Every host name resolves to loopback, so the browser cannot reach the network.
    preferences = {"network.dns.forceResolve": "127.0.0.1", "network.proxy.type": 0, "network.trr.mode": 5}
    marionette = Marionette(
        port=find_free_port(),
        bin=require_program("firefox-esr"),
        headless=True,
        prefs=preferences,
        app_args=["-remote-allow-system-access"],
        workspace=str(profile_directory),
        gecko_log=str(profile_directory / "gecko.log"),
    )
    try:
        marionette.start_session()
        marionette.set_window_rect(width=1500, height=900)
        yield FirefoxTab(marionette)
    finally:
        marionette.instance.close(clean=True)
