"""The home page."""

from clusterlib.ui.navigation import start_page

start_page()
