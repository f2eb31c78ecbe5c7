"""`docindex mcp`: read-only tools for AI assistants, thin over the Python API."""
