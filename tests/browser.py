"""A server of the app on loopback, and a Chromium page that drives it."""

import contextlib
import os
import re
import shutil
import socket
import subprocess
import sys
import time
import urllib.request
from pathlib import Path

from playwright.sync_api import sync_playwright

ROOT = Path(__file__).parent.parent
_QUIET = ["--disable-background-networking", "--disable-component-update", "--disable-sync", "--no-first-run"]


def free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


@contextlib.contextmanager
def serving(home, command=(sys.executable, "-m", "streamlit", "run", str(ROOT / "app.py"))):
    """Yields the address and the process."""
    port = free_port()
    environment = os.environ | {"CBIR_HOME": str(home), "STREAMLIT_SERVER_PORT": str(port)}
    environment["STREAMLIT_SERVER_HEADLESS"] = "true"
    with subprocess.Popen(command, env=environment, cwd=Path(home).parent, stdout=subprocess.DEVNULL) as server:
        try:
            address = f"http://127.0.0.1:{port}"
            for _ in range(600):
                with contextlib.suppress(OSError), urllib.request.urlopen(f"{address}/_stcore/health", timeout=5):
                    break
                time.sleep(0.1)
            yield address, server
        finally:
            server.kill()


@contextlib.contextmanager
def chromium():
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=shutil.which("chromium"), args=_QUIET)


def settle(page, seconds=180):
    """Wait until the script has run, and no work is in progress."""
    page.wait_for_function(
        """() => {
            const app = document.querySelector('[data-testid=stApp][data-test-script-state=notRunning]');
            const busy = document.querySelector('[data-testid=stSkeleton],[data-testid=stProgress],[data-stale=true]');
            const drawn = document.querySelector('[data-testid=stMain] [data-testid=stElementContainer]');
            window.calm = app && drawn && !busy ? (window.calm || 0) + 1 : 0;
            return window.calm > 8 && !(window.calm = 0);
        }""",
        polling=50,
        timeout=seconds * 1000,
    )
    assert not page.get_by_test_id("stException").count(), page.get_by_test_id("stException").first.inner_text()


def click(page, name, role="button", nth=0):
    """By the end of its name: an icon's name comes before it."""
    page.get_by_role(role, name=re.compile(re.escape(name) + "$")).nth(nth).click()
    settle(page)


def select(page, label, option):
    box = page.get_by_role("combobox", name=label).last
    box.scroll_into_view_if_needed()  # a scroll that ends after the click would close the list
    settle(page)
    box.click()
    page.get_by_role("option", name=option, exact=True).click()
    settle(page)


def picture_lines(page):
    """The lines of text under each picture."""
    return page.evaluate(
        "[...document.querySelectorAll('.picture')].map(p => [...p.children].slice(1).map(l => l.textContent))"
    )


def upload(page, name, data):
    page.locator("input[type=file]").first.set_input_files({"name": name, "mimeType": "image/png", "buffer": data})
    page.wait_for_timeout(500)
    settle(page)


def create(page, folder):
    click(page, "New collection")
    page.get_by_label("Folder of photos", exact=True).fill(str(folder))
    click(page, "Create and index")


def drag(page, start, end):
    """On the region picker, in shares of the picture."""
    box = page.get_by_role("dialog").locator(".nsewdrag").bounding_box()
    for (x, y), then in ((start, page.mouse.down), (end, page.mouse.up)):
        page.mouse.move(box["x"] + x * box["width"], box["y"] + y * box["height"], steps=5)
        then()
    page.wait_for_timeout(500)
    settle(page)
