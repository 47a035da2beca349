"""Pixels in the space they were clustered in."""

import numpy as np
import plotly.graph_objects as go

from ..vision.segment_model import SegmentModel
from ..vision.segment_study import FeatureSample
from .points import scatter
from .style import cluster_colors, figure


def feature_figure(sample: FeatureSample, model: SegmentModel, across: str, up: str | None) -> go.Figure:
    """The sample along two of the model's axes, with the centers; or, without `up`, its histogram."""
    names = model.features.axes
    if up is None:
        return _histogram(sample, model, names.index(across))
    axes = [names.index(across), names.index(up)]
    result = scatter(
        sample.points[:, axes],
        sample.labels.astype(int),
        centers=model.centers[:, axes],
        axes=(across, up),
        height=440,
        label_name="Class",
    )
    # Merged centers share their class's color.
    for centers in result.data[1:]:
        centers.marker.color = model.class_of.astype(int) + 1
    return result


def _histogram(sample: FeatureSample, model: SegmentModel, axis: int) -> go.Figure:
    colors, values = cluster_colors(len(model.centers)), sample.points[:, axis]
    # Bins of a whole number of levels, or gray images would show a comb.
    width = max(1.0, np.ceil(np.ptp(values) / 64))
    bins = {"start": np.floor(values.min()) - 0.5, "size": width}
    bars = (
        go.Histogram(x=values[sample.labels == n], xbins=bins, marker_color=colors[n], name=f"Class {n}")
        for n in model.classes
    )
    result = figure(*bars, x=model.features.axes[axis], y="Sampled pixels", height=440, barmode="stack")
    centers = go.Scatter(
        x=model.centers[:, axis],
        y=np.zeros(len(colors)),
        mode="markers",
        marker={
            "size": 14,
            "color": [colors[n] for n in model.class_of],
            "line": {"width": 2, "color": "white"},
        },
        cliponaxis=False,
        hovertemplate="Center %{pointNumber}: %{x:.1f}<extra></extra>",
    )
    return result.add_trace(centers)
