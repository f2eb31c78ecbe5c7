"""docindex and its peers behind one interface. Each module imports only what its engine needs."""
