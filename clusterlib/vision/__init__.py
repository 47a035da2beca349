"""Image jobs built on the core algorithms."""
