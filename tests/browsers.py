"""Chromium and Firefox behind one small interface. Playwright drives only its own build of Firefox."""

import gc
import os
import re
import shutil
import subprocess
import time
from contextlib import contextmanager, suppress

from support import COMMAND

FIREFOX = shutil.which("firefox-esr") or shutil.which("firefox") or "firefox"


class Tab:
    def texts(self, selector):
        return self.evaluate(f"[...document.querySelectorAll({selector!r})].map(e => e.value || e.textContent.trim())")

    def answer(self, reply):
        """To the page's questions from now on. They are kept in `asked`."""
        reply = "null" if reply is None else repr(reply)
        self.evaluate(f"(window.asked = [], window.confirm = window.prompt = q => (asked.push(q), {reply}), 0)")

    def expect(self, selector, *parts):
        """Wait until the elements are as many as the parts, and each holds its own."""
        deadline = time.monotonic() + 20
        found = None
        while True:
            # While a page is loading, either driver may fail in its own way.
            with suppress(Exception):
                found = self.texts(selector)
                if len(found) == len(parts) and all(map(str.__contains__, found, parts)):
                    return
            assert time.monotonic() < deadline, (selector, found)
            time.sleep(0.05)


class ChromiumTab(Tab):
    def __init__(self, page):
        self.go, self.reload, self.back = page.goto, page.reload, page.go_back
        self.type = page.keyboard.type
        self._page = page

    def click(self, selector):
        self._page.locator(selector).first.click()

    def escape(self):
        self._page.keyboard.press("Escape")

    def resize(self, width, height):
        self._page.set_viewport_size({"width": width, "height": height})

    def evaluate(self, expression):
        self._page.wait_for_load_state()
        return self._page.evaluate(expression)


class FirefoxTab(Tab):
    def __init__(self, driver):
        self.go, self.reload, self.back = driver.navigate, driver.refresh, driver.go_back
        self._driver = driver

    def type(self, text):
        self._driver.actions.sequence("key", "keyboard").send_keys(text.replace("\n", "\ue006")).perform()

    def click(self, selector):
        self._driver.find_element("css selector", selector).click()

    def escape(self):
        self.type("\ue00c")

    def resize(self, width, height):
        self._driver.set_window_rect(width=width, height=height)

    def evaluate(self, expression):
        return self._driver.execute_script(f"return {expression}", sandbox=None)


@contextmanager
def chromium():
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=shutil.which("chromium")).new_page()
        errors = []
        page.on("pageerror", errors.append)
        yield ChromiumTab(page)
        assert errors == []


@contextmanager
def firefox():
    from marionette_driver.marionette import Marionette

    port = 20_000 + os.getpid() % 10_000
    driver = Marionette(bin=FIREFOX, headless=True, port=port, gecko_log="-")
    try:
        driver.start_session()
        yield FirefoxTab(driver)
    finally:
        driver.cleanup()
        # Its profile would otherwise try to remove itself while Python shuts down.
        driver.instance = None
        gc.collect()


class Server:
    def __init__(self, *options):
        self.options = options
        self.port = 0
        self.start()

    def start(self):
        command = [*COMMAND, "serve", *self.options, "--port", str(self.port)]
        self.process = subprocess.Popen(command, stdout=subprocess.PIPE, text=True)
        self.entrance = self.process.stdout.readline().split()[-1]
        self.address, self.port = re.match(r"(http://[\d.]+:(\d+))", self.entrance).groups()

    def stop(self):
        self.process.kill()
        self.process.communicate()
