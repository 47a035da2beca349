"""Figures under a wide picture, with buttons at the end of their row."""

import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from . import layout


def figure_row(*rows: tuple[str, str, str]) -> DeltaGenerator:
    """Draw `layout.figures`, and return the place for buttons. On a phone, that is below them."""
    row = st.container(horizontal=True, horizontal_alignment="distribute", vertical_alignment="center")
    with row.container(width=176 * len(rows)):
        layout.figures(*rows)
    return row.container(horizontal=True, width="content")
