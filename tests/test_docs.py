import re
import shlex
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

import clusterlib as cl
from clusterlib.cli import main

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def blocks(page, language):
    return re.findall(
        rf"^```{language}\n(.*?)^```", page.read_text(encoding="utf-8"), re.MULTILINE | re.DOTALL
    )


@pytest.fixture
def users_files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "photos").mkdir()
    for path, sample in {"photo.jpg": "coffee", "photos/a.jpg": "coffee", "photos/b.jpg": "chelsea"}.items():
        Image.fromarray(cl.sample_image(sample)).save(path)
    np.savetxt("table.csv", cl.point_set("blobs", 150).points, delimiter=",", header="x,y", comments="")


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_examples_run_and_links_lead_somewhere(page, users_files):
    variables = {}
    for block in blocks(page, "python"):
        exec(compile(block, str(page), "exec"), variables)
    for command in re.findall(
        r"^clusterlib ((?:segment|compress) .*)", "".join(blocks(page, "sh")), re.MULTILINE
    ):
        assert main(shlex.split(command, comments=True)) == 0
    targets = re.findall(r"\]\((?!https?:)([^)#]+\.(?:md|png|jpg))", page.read_text(encoding="utf-8"))
    assert [target for target in targets if not (page.parent / target).exists()] == []


def test_every_public_name_loads_and_is_documented():
    manual = "".join(page.read_text(encoding="utf-8") for page in PAGES)
    assert all(callable(getattr(cl, name)) for name in cl.__all__)
    assert [name for name in cl.__all__ if not re.search(rf"[`.]{name}\b", manual)] == []
