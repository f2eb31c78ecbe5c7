"""What pyproject.toml promises. `make installs` tries the built package itself."""

import ast
import sys
import tomllib
from importlib.metadata import packages_distributions
from pathlib import Path

from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

CHECKOUT = Path(__file__).parents[1]
PROJECT = tomllib.loads((CHECKOUT / "pyproject.toml").read_text())["project"]
REQUIRED = [Requirement(line) for line in PROJECT["dependencies"]]


def imported_modules():
    for file in [*CHECKOUT.glob("docindex/**/*.py"), *CHECKOUT.glob("migrations/**/*.py")]:
        for node in ast.walk(ast.parse(file.read_bytes())):
            if isinstance(node, ast.Import):
                yield from (alias.name for alias in node.names)
            elif isinstance(node, ast.ImportFrom) and not node.level:
                yield node.module


def test_the_dependencies_are_exactly_what_is_imported():
    modules = {name.partition(".")[0] for name in imported_modules()} - sys.stdlib_module_names
    of_the_dask_extra, providers = {"dask", "distributed"}, packages_distributions()
    imported = {canonicalize_name(providers[module][0]) for module in modules - {"docindex"} - of_the_dask_extra}
    assert imported == {canonicalize_name(requirement.name) for requirement in REQUIRED}


def test_every_dependency_has_a_lower_bound_for_make_oldest_to_try():
    assert [each.name for each in REQUIRED if ">=" not in {bound.operator for bound in each.specifier}] == []
