"""An open index: snapshots to read it, transactions to change it, and the work on it as a whole."""
