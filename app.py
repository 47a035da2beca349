"""The dashboard. Start it with ``streamlit run app.py``."""

from clusterlib.ui.navigation import show_app

show_app()
