"""``python -m clusterlib`` is the same as ``clusterlib``."""

from .cli import main

raise SystemExit(main())
