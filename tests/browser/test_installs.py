"""A wheel and a git URL must each serve every page from outside the checkout, starting from a cold link."""

import os
import shutil
import subprocess
import sys

import pytest

from clusterlib.ui.navigation import TOOLS
from tests.browser.driver import ROOT, Visitor, serve

pytestmark = pytest.mark.skipif(not os.environ.get("CI"), reason="Builds and installs the package; set CI=1.")


def run(*command):
    subprocess.run(command, check=True)


@pytest.mark.parametrize(("kind", "first"), [("wheel", "mean-shift"), ("git", "compression")])
def test_an_install_serves_all_pages(browser, tmp_path, kind, first):
    pip, site, elsewhere = [sys.executable, "-m", "pip", "--quiet"], tmp_path / "site", tmp_path / "elsewhere"
    source = f"git+{ROOT.as_uri()}"
    if kind == "wheel":
        run(*pip, "wheel", "--no-deps", "--wheel-dir", tmp_path, ROOT)
        (source,) = tmp_path.glob("*.whl")
    run(*pip, "install", "--no-deps", "--target", site, source)
    elsewhere.mkdir()
    (elsewhere / "numpy.py").write_text("raise SystemExit('A file in the current folder was run.')")
    environment = os.environ | {"PYTHONPATH": str(site)}
    with serve([site / "bin" / "clusterlib", "app"], cwd=elsewhere, env=environment) as server:
        for path in dict.fromkeys([first, *TOOLS]):
            visitor = Visitor(browser, f"{server.url}/{path}")
            assert visitor.page.locator("h1").inner_text() == TOOLS[path].title
            assert visitor.page.get_by_test_id("stMetric").count() > 0
            assert visitor.page.get_by_role("dialog").count() == 0
            assert visitor.page.get_by_test_id("stSidebarNav").count() == 0
            # The theme comes from the installed config.toml, as does the switch that turns telemetry off.
            assert visitor.page.locator("html").evaluate("html => getComputedStyle(html).fontSize") == "15px"
            assert visitor.problems == [], server.log.read_text()
            visitor.close()
    assert list(site.rglob("*.nbi")), "The server ran another copy of the package."
    shutil.rmtree(site)
