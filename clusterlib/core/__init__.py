"""Arrays in, results out: the clustering algorithms, their scores and their input checks."""
