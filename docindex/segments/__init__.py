"""Terms to segments: inverting, packing and merging, with no database."""
