"""Files, tables and Python objects to documents. Nothing here knows about an index.

`files` makes one document of a file, `records` one of each row of a table, and `objects` checks `Document` objects.
"""
