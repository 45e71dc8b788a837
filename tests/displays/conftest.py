import pytest


@pytest.fixture(scope="module")
def page(browser):
    return browser.new_page()
