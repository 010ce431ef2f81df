"""The sizes that the readers accept. docs/data-formats.md states them."""

MAX_FILE_MB = 100
MIN_REGIONS, MAX_REGIONS = 3, 1200
MIN_FRAMES, MAX_FRAMES = 20, 20_000
