"""Scans, faxes and photographs of pages, read by OCR."""

import threading
from functools import partial

import numpy as np

from canon.ingest import ocr_jobs
from canon.ingest.layout import Layout
from canon.ingest.pages.flow import layout_of_pages
from canon.ingest.pages.page import Box, Page
from canon.ingest.pages.pictures import OCR_PIXELS, OCR_SCALE, capped_scale, frame, frame_count, open_image, resized

_SMALL_PIXELS = 1_000_000
"""A smaller picture is enlarged, up to twice."""


def read(content: bytes) -> Layout:
    pages: dict[int, Page] = {}
    seeking = threading.Lock()

    def add(index: int) -> None:
        from canon.ingest.pages.scans import recognise_page

        with seeking:
            picture = frame(image, index).convert("L")
        scale = capped_scale(picture.size, max(1, capped_scale(picture.size, 2, _SMALL_PIXELS)), OCR_PIXELS)
        picture = resized(picture, scale, scale)
        pages[index] = recognise_page(
            np.asarray(picture), Box(0, 0, picture.width / OCR_SCALE, picture.height / OCR_SCALE)
        )

    with open_image(content) as image:
        ocr_jobs.run([partial(add, index) for index in range(frame_count(image))])
    return layout_of_pages([pages[index] for index in sorted(pages)])
