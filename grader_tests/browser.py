"""A pytest plugin that gives tests a page in headless Chromium."""

import os
import shutil

import pytest
from playwright.sync_api import sync_playwright

NAMES = ("chromium", "chromium-browser", "google-chrome")


def launch(playwright, *arguments):
    names = filter(None, [os.environ.get("CHROMIUM"), *NAMES])
    executable = next(filter(None, map(shutil.which, names)), None)  # or else Playwright's own
    return playwright.chromium.launch(executable_path=executable, args=arguments)


# Playwright keeps an event loop running in this thread, so it must not outlive its module's tests.
@pytest.fixture(scope="module")
def chromium():
    with sync_playwright() as playwright:
        browser = launch(playwright)
        yield browser
        browser.close()


@pytest.fixture
def browser_page(chromium):
    with chromium.new_context() as context:
        yield context.new_page()
