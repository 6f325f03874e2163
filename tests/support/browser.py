"""Chromium, driven by Playwright."""

import os
import shutil

import pytest
from django.db import connections

from tests.support import cannot_have

# The headless shell draws the same pages, and starts in a fraction of the time.
BROWSER_NAMES = ("chromium-headless-shell", "chromium", "chromium-browser", "google-chrome")
QUIET_FLAGS = ["--disable-gpu", "--disable-quic", "--disable-background-networking", "--disable-component-update"]


@pytest.fixture(scope="session")
def chromium():
    names = [os.environ["GPUPORTAL_TEST_CHROMIUM"]] if os.environ.get("GPUPORTAL_TEST_CHROMIUM") else BROWSER_NAMES
    found = next(filter(None, map(shutil.which, names)), None)
    return found or cannot_have("Needs Chromium, on PATH or named by GPUPORTAL_TEST_CHROMIUM.")


@pytest.fixture
def console_errors():
    """What the page has complained of. A test that expects a complaint checks it and clears the list."""
    return []


@pytest.fixture
def page(chromium, console_errors, monkeypatch):
    from playwright.sync_api import expect, sync_playwright

    # A busy machine must not fail a test. Speed is for the benchmarks.
    expect.set_options(timeout=30_000)

    def note(message):
        if message.type == "error":
            console_errors.append(f"{message.text} ({message.location.get('url')})")

    # While Playwright runs, this thread seems to have an event loop. Django would then refuse queries, and look for
    # its connection in another place. That is also why the browser does not outlive the test.
    monkeypatch.setenv("DJANGO_ALLOW_ASYNC_UNSAFE", "true")
    connection = connections["default"]
    with sync_playwright() as playwright:
        connections["default"] = connection
        browser = playwright.chromium.launch(executable_path=chromium, args=QUIET_FLAGS)
        page = browser.new_page(viewport={"width": 1440, "height": 900})
        page.on("console", note)
        page.on("pageerror", lambda error: console_errors.append(str(error)))
        yield page
        browser.close()
    assert not console_errors, "The browser's console showed errors."
