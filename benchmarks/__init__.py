"""Speed and quality beside rival tools. Run one with ``python -m benchmarks.NAME``."""
