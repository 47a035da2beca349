import csv
import io
import json
import zipfile

import numpy as np
from PIL import Image

from clusterlib.io.png import plain_png

SHADE, SUN, PAPER = (20, 110, 20), (20, 170, 20), (250, 250, 250)


def leaf(name, shade, sun):
    """100 x 100 pixels: some rows of leaf in shade, some in sun, and paper below."""
    rows = np.repeat(np.uint8([SHADE, SUN, PAPER]), [shade, sun, 100 - shade - sun], axis=0)
    return {"name": name, "mimeType": "image/png", "buffer": plain_png(rows[:, None].repeat(100, axis=1))}


def table(data):
    return list(csv.DictReader(io.StringIO(data.decode("utf-8-sig"))))


def spot(visitor, x, y):
    """Where on the screen the point at these fractions of the picture is."""
    box = visitor.page.locator(".viewer img").first.bounding_box()
    return box["x"] + x * box["width"], box["y"] + y * box["height"]


def test_from_upload_through_naming_and_merging_to_the_batch_csv(visit):
    visitor = visit("/segmentation?classes=3")
    page = visitor.page
    visitor.upload(leaf("first.png", 10, 20))
    with visitor.rerun():
        page.mouse.click(*spot(visitor, 0.7, 0.9))
    with visitor.rerun():
        page.get_by_text("Background", exact=True).click()
    with visitor.rerun():
        page.mouse.click(*spot(visitor, 0.7, 0.2))
    page.get_by_role("textbox", name="Name").fill("=leaf/../x")
    with visitor.rerun():
        page.keyboard.press("Enter")
    visitor.choose("Merge with", "Class 0")
    page.keyboard.press("Escape")
    rows = table(visitor.download("Table (CSV)"))
    assert [(row["class"], row["name"], row["pixels"], row["foreground_share"]) for row in rows] == [
        ("0", "'=leaf/../x", "3000", "1.0"),
        ("2", "Class 2", "7000", ""),
    ]

    visitor.tab("Download")
    mask = np.array(Image.open(io.BytesIO(visitor.download("Label mask (PNG)"))))
    assert np.bincount(mask.ravel()).tolist() == [3000, 0, 7000]
    names = zipfile.ZipFile(io.BytesIO(visitor.download("One mask a class"))).namelist()
    assert names == ["0-=leaf_.._x.png", "2-Class 2.png"]
    assert json.loads(visitor.download("Model (JSON)"))["merges"] == [[0, 1]]

    visitor.tab("Batch")
    with visitor.rerun():
        zone = page.get_by_role("tabpanel").get_by_test_id("stFileUploaderDropzoneInput")
        zone.set_input_files([leaf("a.png", 5, 0), leaf("b.png", 40, 41)])
    page.get_by_text("2 files").wait_for()
    visitor.click("button", "Run")
    assert [(row["file"], row["name"], row["pixels"]) for row in table(visitor.download("Table (CSV)"))] == [
        ("a.png", "'=leaf/../x", "500"),
        ("a.png", "Class 2", "9500"),
        ("b.png", "'=leaf/../x", "8100"),
        ("b.png", "Class 2", "1900"),
    ]


def test_classes_fitted_across_a_batch_can_be_named(visit):
    visitor = visit("/segmentation?classes=3&segmentation_tab=Batch")
    page = visitor.page
    visitor.upload(leaf("first.png", 10, 0))
    zone = page.get_by_role("tabpanel").get_by_test_id("stFileUploaderDropzoneInput")
    zone.set_input_files([leaf("a.png", 5, 0), leaf("b.png", 0, 41)])
    page.get_by_text("2 files").wait_for()
    visitor.click("radio", "Fit across all")
    visitor.click("button", "Run")
    visitor.click("button", "Name these classes")
    page.get_by_role("textbox", name="Name").fill("<b>paper")
    with visitor.rerun():
        page.keyboard.press("Enter")
    visitor.click("button", "Run")
    rows = table(visitor.download("Table (CSV)"))
    assert [int(row["pixels"]) for row in rows] == [500, 0, 9500, 0, 4100, 5900]
    assert rows[2]["name"] == "<b>paper"
    assert "<b>paper" in page.get_by_role("tabpanel").get_by_test_id("stHtml").inner_text()


def test_a_drawn_region_leaves_the_rest_out(visit):
    visitor = visit("/segmentation?classes=3")
    page = visitor.page
    visitor.upload(leaf("first.png", 10, 20))
    with visitor.rerun():
        page.get_by_text("Draw a region").click()
    with visitor.rerun():
        page.mouse.move(*spot(visitor, 0.2, 0.2))
        page.mouse.down()
        page.mouse.move(*spot(visitor, 0.7, 0.6), steps=4)
        page.mouse.up()
    assert [row["pixels"] for row in table(visitor.download("Table (CSV)"))] == ["500", "1500"]
    visitor.click("button", "Clear region")
    assert [row["pixels"] for row in table(visitor.download("Table (CSV)"))] == ["1000", "2000", "7000"]
