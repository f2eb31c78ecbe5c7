"""Private keys and environment files, which must not be indexed unless the user asks for them by name."""

from docindex.formats.problems import NoTextError


class SecretError(NoTextError):
    """The file is a secret. Readers raise this unless they are called with `allow_secrets=True`."""
