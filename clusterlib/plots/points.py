"""Points on a plane, colored by cluster."""

import html
from collections.abc import Sequence

import numpy as np
import plotly.graph_objects as go

from ..vision.views import distinct_colors
from .style import MUTED, figure, marker_colors


def scatter(
    xy: np.ndarray,
    labels: np.ndarray | None = None,
    *,
    centers: np.ndarray | None = None,
    axes: tuple[str, str] = ("x", "y"),
    names: Sequence[str] = (),
    height: int = 420,
    label_name: str = "Cluster",
) -> go.Figure:
    """`xy` (n, 2), a few thousand at most, on axes of one scale. Label -1 is gray. An unnamed axis is hidden.

    Center i, of `centers` (k, 2), has the color of label i. `names` and `label_name` show on hover.
    """
    size = float(np.clip(0.075 * height / len(xy) ** 0.25, 3, 11))
    hover = "%{text}<br>" * bool(len(names)) + "%{x:.4~g}, %{y:.4~g}"
    marker: dict[str, object] = {"size": size, "opacity": 0.85, "color": MUTED}
    count = max(1 if labels is None else int(labels.max()) + 1, 1 if centers is None else len(centers))
    palette = np.vstack([list(bytes.fromhex(MUTED[1:])), distinct_colors(count)])
    if labels is not None:
        marker |= marker_colors(np.maximum(labels, -1) + 1, palette)
        hover += f"<br>{label_name} %{{customdata}}" if label_name else ""
    traces = [
        go.Scatter(
            x=xy[:, 0],
            y=xy[:, 1],
            mode="markers",
            marker=marker,
            customdata=labels,
            text=[html.escape(name, quote=False) for name in names] or None,
            hovertemplate=hover + "<extra></extra>",
        )
    ]
    if centers is not None:
        colors = marker_colors(np.arange(len(centers)) + 1, palette)
        # A dark rim inside a light one shows on either theme.
        for grow, rim in ((4, "white"), (0, "#1C1C26")):
            symbol = {"size": size + 7 + grow, "line": {"width": 2, "color": rim}, **colors}
            hover = "Center %{pointNumber}<br>%{x:.4~g}, %{y:.4~g}<extra></extra>"
            traces.append(
                go.Scatter(
                    x=centers[:, 0], y=centers[:, 1], mode="markers", marker=symbol, hovertemplate=hover
                )
            )
    x, y = (html.escape(name, quote=False) for name in axes)
    result = figure(*traces, x=x, y=y, height=height)
    return result.update_layout(xaxis={"visible": bool(x)}, yaxis={"visible": bool(y), "scaleanchor": "x"})
