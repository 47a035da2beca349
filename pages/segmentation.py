"""Segmentation: k-means on pixels, then names, areas and a batch."""

from functools import partial

import streamlit as st

from clusterlib.ui import layout
from clusterlib.ui.image_input import choose_image
from clusterlib.ui.navigation import start_page
from clusterlib.ui.segmentation import lessons, measuring
from clusterlib.ui.segmentation.settings import choose_settings, run
from clusterlib.ui.text import note

start_page("segmentation")
settings = choose_settings(choose_image("tissue"))

picture, side = layout.stage()
with picture.container(horizontal=True, vertical_alignment="center"):
    views = st.container(width="content")
    drawing = measuring.choose_drawing(settings)

job, labeled = run(settings)
result = job.result()
model = result.model

with views:
    view = labeled.choose_view()
with picture:
    on_draw = partial(measuring.keep_region, settings, model) if drawing else None
    labeled.show(view, outline=model.region, on_draw=on_draw, height=560)
    if len(model.centers) < settings.k:
        note(
            f"In these features the picture has only {len(model.centers)} distinct "
            f"{'value' if len(model.centers) == 1 else 'values'}, and each is a class."
        )
with side:
    layout.figures(
        (
            "Distance to centers",
            f"{result.fit_error:.3g}",
            f"The root of the inertia a pixel. Where the model was fitted, it was {model.fit_error:.3g}.",
        ),
        (
            "Reconstruction error",
            f"{result.reconstruction_error:.1f} levels",
            "The RMS difference, out of 255, between the picture and its classes' colors.",
        ),
    )
    measuring.edit_class(labeled, model, settings.edits)
    labeled.download_mask(primary=True)

TABS = ["Areas", "Feature space", "Choosing k", "Scores", "Batch", "Download", "How it works", "Python"]
with layout.tabs(TABS, key="segmentation_tab") as tab:
    if tab == "Areas":
        labeled.show_table()
        measuring.edit_scale(model, settings.edits)
    elif tab == "Feature space":
        lessons.feature_space(job, labeled)
    elif tab == "Choosing k":
        lessons.choosing_k(settings, result)
    elif tab == "Scores":
        about = "The sum over all pixels of the squared distance to the nearest center."
        layout.figures(
            ("Inertia", f"{result.inertia:,.0f}" if result.inertia < 1e8 else f"{result.inertia:.3g}", about)
        )
        labeled.show_scores()
    elif tab == "Batch":
        from clusterlib.ui.batch import segment_batch_tab

        segment_batch_tab(job.field("model"))
    elif tab == "Download":
        model_file = f"{settings.image.stem}-model.json"
        labeled.show_downloads(lambda: layout.download("Model (JSON)", model.to_json, model_file))
    elif tab == "How it works":
        st.markdown(lessons.HOW_IT_WORKS)
    else:
        layout.python(job, then="for row in result.table():\n    print(row)")
