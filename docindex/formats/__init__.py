"""Files, tables and Python objects to batches of documents. Nothing here knows about an index."""
