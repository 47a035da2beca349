import io

import numpy as np

import clusterlib as cl
from clusterlib.io.png import plain_png
from clusterlib.vision.dictionary import load_dictionary

PAGE = "/dictionary?atoms=32&patch=8&patches=5000"


def file(name, data):
    return {"name": name, "mimeType": "application/octet-stream", "buffer": data}


def test_a_click_opens_that_atom(visit):
    visitor = visit(PAGE)
    mosaic = visitor.page.locator(".viewer img").first.bounding_box()
    with visitor.rerun():  # the third of eight columns, in the second of four rows
        visitor.page.mouse.click(
            mosaic["x"] + mosaic["width"] * 2.5 / 8, mosaic["y"] + mosaic["height"] * 1.5 / 4
        )
    assert visitor.page.get_by_role("spinbutton", name="Atom number").input_value() == "10"
    assert "Its best patches" in visitor.text()


def test_a_downloaded_dictionary_rebuilds_another_image(visit):
    visitor = visit(PAGE + "&dictionary_tab=Rebuild")
    saved = visitor.download("Download dictionary")
    assert load_dictionary(io.BytesIO(saved)).atoms.shape == (32, 8, 8)
    visitor.upload(file("flat.png", plain_png(np.zeros((50, 60), np.uint8))))
    assert "nothing to learn" in visitor.text()
    visitor.upload(file("mine.npz", saved), nth=2)
    visitor.upload(file("coins.png", plain_png(cl.sample_image("coins"))))
    assert "Using the dictionary in mine.npz" in visitor.text()
    rebuilt = cl.load_image(visitor.download("Download the result"))
    assert np.abs(rebuilt - cl.sample_image("coins").astype(int)).mean() < 8
