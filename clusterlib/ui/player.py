"""Plays a `plots.scene.Scene` in the browser, with no server round trip."""

from collections.abc import Callable

import streamlit as st

from ..io.export import safe_name
from ..plots.scene import Scene, pack
from ..plots.style import cluster_colors
from .callbacks import short_lived
from .components import asset

_SCRIPTS = ("player_pens", "player_layers", "player_stage", "player")
_COLORS = 256


def player(
    scene: Scene,
    *,
    key: str,
    start: int = 0,
    autoplay: bool = False,
    on_click: Callable[[float, float], object] | None = None,
    click_hint: str = "",
    name: str = "frame",
    height: int = 520,
) -> None:
    """Show `scene` at frame `start` (-1 is the last). A rerun with the same scene leaves playback alone.

    `on_click` gets a clicked place, in the data's coordinates, before the page runs again.
    `name` starts the names of downloaded frames.
    """

    def deliver() -> None:
        place = st.session_state[key].get("click")
        if on_click and place:
            on_click(float(place[0]), float(place[1]))

    component = st.components.v2.component(
        "clusterlib_player",
        html=asset("components/player.html"),
        css=asset("components/player.css"),
        js="\n".join(asset(f"components/{script}.js") for script in _SCRIPTS),
    )
    data = pack(
        scene,
        start=start,
        autoplay=autoplay,
        clickable=on_click is not None,
        click_hint=click_hint,
        name=safe_name(name),
        height=height,
        colors=cluster_colors(_COLORS),
    )
    component(key=key, data=data, on_click_change=short_lived(deliver))
