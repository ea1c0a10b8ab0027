"""What axe-core finds wrong with a page."""

from axe_playwright_python.sync_playwright import Axe


def serious_faults(page):
    found = Axe().run(page).response["violations"]
    return [
        (fault["id"], node["html"])
        for fault in found
        for node in fault["nodes"]
        if fault["impact"] in ("serious", "critical")
    ]
