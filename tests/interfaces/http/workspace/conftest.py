from contextlib import ExitStack

import pytest
from playwright.sync_api import expect

expect.set_options(timeout=15_000)


@pytest.fixture
def visit(browser):
    """Opens an address as a new person. The page may raise no error, break no policy and load nothing from afar."""
    troubles = []
    with ExitStack() as stack:

        def open_page(address, name="Ada", **options):
            page = stack.enter_context(browser.new_context(**options)).new_page()
            page.set_default_timeout(15_000)
            page.add_init_script(f"localStorage.name ??= {name!r}" if name else "")
            for kind in ("dialog", "pageerror"):
                page.on(kind, lambda event: troubles.append(event))
            page.on("console", lambda said: "Failed to load resource" in said.text or troubles.append(said.text))
            page.on("request", lambda request: "//127.0.0.1:" in request.url or troubles.append(request.url))
            page.goto(str(address))
            return page

        yield open_page
    assert troubles == []
