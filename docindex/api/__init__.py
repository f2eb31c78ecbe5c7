"""The methods of `Index`, by area. Each checks its arguments, takes a snapshot or the lock, and calls a lower layer."""
