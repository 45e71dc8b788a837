"""Showing a page in Chromium or Firefox, and what no page may do there."""

import json
import os
import re
import shutil
import subprocess
import sys
import tempfile
import threading
from contextlib import contextmanager
from functools import partial
from pathlib import Path

import pytest

PHONE, DESKTOP = 390, 1280
PAPER = 718
"""A4 within margins of a centimetre."""

AXE = Path(sys.prefix, "node_modules/axe-core/axe.min.js")
_HEIGHT = 800
_OFFLINE_CHROMIUM = ["--disable-background-networking", "--disable-component-update"]
_OFFLINE_FIREFOX = 'user_pref("network.dns.disabled", true); user_pref("network.proxy.type", 0);'

_APPLY_MEDIA = """query => {
  for (const rule of [...document.styleSheets].flatMap(sheet => [...sheet.cssRules])) {
    if (!rule.media) continue;
    let text = rule.media.mediaText;
    if (query === "print") text = text.replace("screen", "speech").replace("print", "all");
    if (query === "dark") text = text.replace("(prefers-color-scheme: dark)", "(min-width: 0)");
    rule.media.mediaText = text;
  }
  if (query === "dark") document.documentElement.style.colorScheme = "dark";
}"""

_AXE_FAULTS = """async () => (await axe.run({resultTypes: ["violations"]})).violations
  .filter(fault => ["serious", "critical"].includes(fault.impact))
  .map(fault => `${fault.id}: ${fault.nodes[0].html} ${fault.nodes[0].failureSummary}`)"""

_WRAPPED_NUMBERS = r"""() => {
  const texts = document.createTreeWalker(document.body, NodeFilter.SHOW_TEXT), wrapped = [];
  const range = document.createRange(), numbers = /(?<!\w)[-−+]?\d[\d.,]*(e[-+]\d+)?%?(?!\w)/g;
  while (texts.nextNode()) {
    for (const number of texts.currentNode.data.matchAll(numbers)) {
      range.setStart(texts.currentNode, number.index);
      range.setEnd(texts.currentNode, number.index + number[0].length);
      const [first, ...others] = [...range.getClientRects()].filter(box => box.width);
      if (others.some(box => box.top >= first.bottom - 2)) wrapped.push(number[0]);
    }
  }
  return wrapped;
}"""


def serious_faults(page):
    """What axe-core holds against the page's accessibility."""
    if not AXE.exists():
        _missing("axe-core")
    page.evaluate(f"() => {{ {AXE.read_text()} }}")
    return page.evaluate(_AXE_FAULTS)


def wrapped_numbers(page):
    return page.evaluate(_WRAPPED_NUMBERS)


def overflow(page):
    """By how many pixels the page is wider than its window."""
    return page.evaluate("() => Math.max(0, document.documentElement.scrollWidth - innerWidth)")


@contextmanager
def chromium():
    """Playwright's browser."""
    from playwright.sync_api import sync_playwright

    program = _program("chromium", "chromium-browser")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program, args=_OFFLINE_CHROMIUM)


def show_in_chromium(browser, url, width=DESKTOP, media="light"):
    """`media` is `light`, `dark` or `print`."""
    page = browser.new_page(viewport={"width": width, "height": _HEIGHT})
    page.emulate_media(**{"media" if media == "print" else "color_scheme": media})
    page.goto(url)
    return page


@contextmanager
def firefox():
    """Playwright drives only its own build of Firefox, so this speaks WebDriver BiDi."""
    from websockets.sync.client import connect

    program = _program("firefox-esr", "firefox")
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as profile:
        Path(profile, "user.js").write_text(_OFFLINE_FIREFOX)
        command = [program, "--headless", "--profile", profile, "--remote-debugging-port", "0"]
        process = subprocess.Popen(
            command, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, text=True
        )
        try:
            address = next(filter(None, map(partial(re.search, r"ws://\S+"), process.stderr)))[0]
            threading.Thread(target=process.stderr.read, daemon=True).start()  # Lest it fill.
            with connect(f"{address}/session", max_size=None, proxy=None) as socket:
                yield FirefoxTab(socket)
        finally:
            process.terminate()
            process.wait()


class FirefoxTab:
    def __init__(self, socket):
        self._socket = socket
        self.send("session.new", capabilities={})
        self.context = self.send("browsingContext.create", type="tab")["context"]

    def show(self, url, width=DESKTOP, media="light"):
        """Firefox cannot emulate `dark` or `print`, so the page's rules for them are turned on."""
        viewport = {"width": width, "height": _HEIGHT}
        self.send("browsingContext.setViewport", context=self.context, viewport=viewport)
        self.send("browsingContext.navigate", context=self.context, url=url, wait="complete")
        self.evaluate(_APPLY_MEDIA, media)
        return self

    def evaluate(self, function, argument=None):
        """As Playwright's, for a function whose argument and result are JSON."""
        call = f"(async () => JSON.stringify(await ({function})({json.dumps(argument)}) ?? null))()"
        target = {"context": self.context}
        reply = self.send("script.evaluate", expression=call, target=target, awaitPromise=True)
        assert reply["type"] == "success", reply["exceptionDetails"]["text"]
        return json.loads(reply["result"]["value"])

    def send(self, method, **parameters):
        self._socket.send(json.dumps({"id": 0, "method": method, "params": parameters}))
        reply = json.loads(self._socket.recv(timeout=120))
        assert reply["type"] == "success", reply
        return reply["result"]


def _program(*names):
    return next(filter(None, map(shutil.which, names)), None) or _missing(names[0])


def _missing(name):
    (pytest.fail if os.environ.get("CI") else pytest.skip)(f"{name} is not installed")
