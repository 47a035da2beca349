"""The algorithms behind `linkage`. Each returns its merges as pairs of points, one from each side."""
