"""The sizes that the readers accept. docs/scans.md states them."""

MAX_FILE_MB = 100
#: What a compressed .mat or GIFTI file may unpack to.
MAX_UNPACKED_MB = 200
MIN_REGIONS, MAX_REGIONS = 3, 1200
MIN_FRAMES, MAX_FRAMES = 20, 20_000
