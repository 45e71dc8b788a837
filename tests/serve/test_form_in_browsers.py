import json
import re
import subprocess

import browsers
import pytest
from playwright.sync_api import expect

SUBMIT = """async typed => {
  for (const control of document.querySelectorAll("[data-column]")) {
    if (!(control.dataset.column in typed)) continue;
    control.value = typed[control.dataset.column];
    control.dispatchEvent(new Event("input", {bubbles: true}));
  }
  document.querySelector("form").requestSubmit();
  while (document.getElementById("status").textContent === "Working…")
    await new Promise(resolve => setTimeout(resolve, 10));
}"""


@pytest.fixture
def visit(browser, url_of):
    """Opens a run's form on a phone. It may raise no error, and ask no other server."""
    page, faults = browser.new_page(viewport={"width": browsers.PHONE, "height": 600}), []
    page.on("pageerror", lambda error: faults.append(error))
    page.on("console", lambda line: "Security Policy" in line.text and faults.append(line.text))

    def open_form(run):
        url = url_of(run)
        page.on("request", lambda one: one.url.startswith((url, "data:")) or faults.append(one.url))
        policy = page.goto(url).headers["content-security-policy"]
        assert "default-src 'none'" in policy
        assert "unsafe" not in policy
        return page

    yield open_form
    page.close()
    assert faults == []


def press(page, name="Predict"):
    page.get_by_role("button", name=name, exact=True).click()


@pytest.mark.parametrize(
    ("width", "media"),
    [(browsers.PHONE, "dark"), (browsers.DESKTOP, "light"), (browsers.PAPER, "print")],
)
def test_answers_and_mistakes_fit_and_can_be_read(show, url_of, odd_run, width, media):
    page = show(url_of(odd_run), width, media)
    for typed in ({}, {"built": "1960"}, {"engine": "big", "street": "Stret 017", "area": "1e9"}):
        page.evaluate(SUBMIT, typed)
    showing = "id => document.querySelector(id).checkVisibility()"
    assert all(page.evaluate(showing, part) for part in ("#previous", "#stale", ".doubt", ".bars"))
    page.evaluate("() => { document.querySelector('details').open = true }")
    assert page.evaluate(showing, ".actions") == (media != "print")
    paper = page.evaluate("() => getComputedStyle(document.body).backgroundColor")
    assert (paper == "rgb(255, 255, 255)") == (media != "dark")
    assert browsers.overflow(page) == 0
    assert browsers.wrapped_numbers(page) == []
    assert browsers.serious_faults(page) == []


def test_an_answer_scrolls_into_view_goes_stale_and_becomes_the_previous_one(visit, run):
    page = visit(run)
    expect(page.locator(".field .tag:visible")).to_have_count(4)
    page.get_by_label("area").fill("50")
    expect(page.locator(".field .tag:visible")).to_have_count(3)
    press(page)
    sentence = page.locator("#answer .sentence").first
    expect(sentence).to_be_in_viewport(ratio=1)
    first = sentence.inner_text()
    page.get_by_label("area").fill("150")
    expect(page.get_by_text("Out of date")).to_be_visible()
    press(page)
    expect(page.get_by_text("Out of date")).to_be_hidden()
    assert page.locator("#previous .sentence").first.inner_text() == first != sentence.inner_text()
    figure = page.locator("#previous strong").first.inner_text()
    expect(page.get_by_text(f"The previous answer was {figure}.")).to_be_in_viewport()
    expect(page.locator("#changes")).to_have_text("area: 50 → 150")


def test_clearing_the_examples_keeps_what_was_typed(visit, run):
    page = visit(run)
    page.get_by_label("area").fill("50")
    press(page, "Clear the examples")
    press(page)
    row = {"area": 50, "rooms": None, "town": None, "listed": None}
    expect(page.locator("pre")).to_contain_text(json.dumps(row))


def test_a_slow_reply_neither_doubles_nor_replaces_a_later_answer(visit, run):
    page, held = visit(run), []
    page.route("**/form", lambda route: route.continue_() if held[1:] else held.append(route))
    page.get_by_label("area").fill("50")
    press(page)
    press(page)
    expect(page.get_by_role("status")).to_have_text("Working…")
    page.get_by_label("area").fill("150")
    press(page)
    expect(page.locator("#answer")).to_contain_text('"area": 150')
    assert len(held) == 2
    for route in held:
        route.fulfill(response=route.fetch())
    page.wait_for_timeout(200)
    expect(page.locator("#answer")).to_contain_text('"area": 150')
    expect(page.locator(".sentence")).to_have_count(2)  # One for each target.


def test_a_server_that_has_gone_is_named_as_the_cause(visit, run):
    page = visit(run)
    page.route("**/form", lambda route: route.abort())
    press(page)
    expect(page.get_by_role("status")).to_contain_text("did not answer")


def test_mistakes_show_at_their_fields_and_a_far_value_waits_to_be_confirmed(visit, odd_run):
    page = visit(odd_run)
    for name, text in {"engine": "<i>big</i>", "street": "Stret 017", "built": "20150"}.items():
        page.get_by_label(name).fill(text)
    page.get_by_label("day").press("Backspace")  # Part of the date.
    press(page)
    expect(page.locator("[aria-invalid]")).to_have_count(4)
    expect(page.get_by_label("engine")).to_have_accessible_description(re.compile("“<i>big</i>”"))
    expect(page.locator("#confirm")).to_be_hidden()
    press(page, "Did you mean “Street 017”?")
    page.get_by_label("engine").fill("1200")
    page.get_by_label("day").fill("2021-03-04")
    press(page)
    expect(page.locator("#confirm")).to_be_visible()
    expect(page.locator("[aria-invalid]")).to_have_count(1)
    expect(page.locator("#answers")).to_be_hidden()
    press(page, "Predict anyway")
    expect(page.locator("#answer")).to_contain_text("Do not rely on this answer")


def test_markup_and_quotes_stay_text_in_the_page_and_in_the_curl_command(visit, odd_run):
    page = visit(odd_run)
    name = page.locator("select").get_attribute("data-column")
    for level in ("it's", name):
        page.locator("select").select_option(level)
        press(page)
        expect(page.get_by_role("status")).to_be_empty()
    expect(page.locator("#changes")).to_have_text(f"{name}: it's → {name}")
    assert page.locator("#x, main i").count() == 0
    # A shell function stands in for curl, and prints the arguments as the shell read them.
    script = "curl() { printf '%s\\n' \"$@\"; }\n" + page.locator("pre").text_content()
    url, *_, body = subprocess.check_output(["sh", "-c", script], text=True).splitlines()
    assert (url, json.loads(body)["rows"][0][name]) == (f"{page.url}predict", name)
