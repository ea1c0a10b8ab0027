from pathlib import Path

import pytest


@pytest.fixture
def report(canon, browser):
    """Opens the latest run's internal report. It may load nothing else, and cause no error or alert."""
    context, troubles = browser.new_context(offline=True), []

    def show():
        canon("report", "latest", "--out", "report.html", "--internal", exits=0)
        page, address = context.new_page(), Path("report.html").resolve().as_uri()
        for kind in ("console", "dialog", "pageerror"):
            page.on(kind, troubles.append)
        page.on("request", lambda request: request.url == address or troubles.append(request))
        page.goto(address)
        return page

    yield show
    context.close()
    assert troubles == []
