"""`docindex serve`: read-only pages and a JSON API, both thin over the Python API."""
