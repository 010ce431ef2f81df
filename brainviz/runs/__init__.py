"""The run folder, folds as jobs, and devices."""
