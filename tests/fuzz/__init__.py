"""Coverage-guided fuzzing of this project's own parsers with atheris. It is run by hand, with `make fuzz`."""
