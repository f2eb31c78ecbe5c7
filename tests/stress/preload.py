"""Imports that docindex puts off until they are needed, done once for all the processes of a stress run."""

import importlib
import pkgutil

import alembic.command  # noqa: F401

import docindex

for module in pkgutil.walk_packages(docindex.__path__, "docindex."):
    if module.name.split(".")[1] not in {"__main__", "cli", "migrations", "web"}:
        importlib.import_module(module.name)
