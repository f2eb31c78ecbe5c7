"""The rows of the table. Each is a function that takes a `Bench` and yields results."""
