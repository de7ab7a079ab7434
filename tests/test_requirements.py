"""What is declared agrees with what is imported, and with what Colab has."""

import ast
import re
import sys
import tomllib
from importlib.metadata import packages_distributions, requires
from pathlib import Path

import pytest
from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

ROOT = Path(__file__).parents[1]
PROJECT = tomllib.loads((ROOT / "pyproject.toml").read_text("utf-8"))["project"]
PLAIN, EXTRAS = PROJECT["dependencies"], PROJECT["optional-dependencies"]


def names(lines):
    return {canonicalize_name(Requirement(line).name) for line in lines}


def requirements_in(path):
    lines = [line.partition("#")[0].strip() for line in path.read_text().splitlines()]
    return [line for line in lines if line and not line.startswith("-")]


def imports_of(package):
    found = set()
    for path in (ROOT / package).rglob("*.py"):
        for node in ast.walk(ast.parse(path.read_text("utf-8"))):
            if isinstance(node, ast.Import):
                found |= {alias.name for alias in node.names}
            elif isinstance(node, ast.ImportFrom) and not node.level:
                found.add(node.module)
    return {name.partition(".")[0] for name in found} - sys.stdlib_module_names - {package}


def test_requirements_txt_names_the_nine_and_leaves_versions_to_pyproject():
    listed = requirements_in(ROOT / "requirements.txt")
    assert len(listed) == 9
    assert set(listed) <= names(PLAIN + EXTRAS["lab"] + EXTRAS["book"])


def test_every_declared_package_is_pinned_within_its_range_and_by_version_alone():
    lines = requirements_in(ROOT / "constraints.txt")
    assert [line for line in lines if not re.fullmatch(r"[a-z0-9-]+==[\w.]+", line)] == []
    pins = dict(line.split("==") for line in lines)
    declared = [Requirement(line) for group in (PLAIN, *EXTRAS.values()) for line in group]
    for each in declared:
        if each.name != PROJECT["name"]:
            pin = pins.get(canonicalize_name(each.name))
            assert pin and pin in each.specifier, f"{each}: run `make constraints UPGRADE=`"


def test_the_students_wheel_accepts_colabs_versions():
    pins = requirements_in(ROOT / "tests/colab/requirements.txt")
    colab = dict(pin.split("==") for pin in pins if "==" in pin)
    colab = {canonicalize_name(name): version for name, version in colab.items()}
    wanted, seen = list(map(Requirement, EXTRAS["lab"])), set()
    for each in wanted:  # what pip adds to Colab must accept Colab's versions too
        name = canonicalize_name(each.name)
        if each.marker and not each.marker.evaluate({"extra": ""}):
            continue
        if name in colab:
            assert colab[name] in each.specifier, f"{each} would replace Colab's own"
        elif name not in seen:
            wanted += map(Requirement, requires(name) or [])
        seen.add(name)
    assert {"torch", "torchvision", "numpy", "setuptools", "ftfy"} <= seen


@pytest.mark.parametrize(
    ("package", "declared", "given"),
    [
        ("cliplab", EXTRAS["lab"], {"IPython", "google"}),  # present wherever a notebook runs
        ("autograder", PLAIN, {"cliplab", "torch"}),  # torch only where it is installed
        ("solutions", PLAIN + EXTRAS["lab"], {"cliplab", "autograder"}),
        ("builder", PLAIN + EXTRAS["lab"] + EXTRAS["book"], {"cliplab", "autograder"}),
    ],
)
def test_a_package_imports_only_what_its_install_brings(package, declared, given):
    providers = packages_distributions()
    undeclared = {
        module
        for module in imports_of(package) - given
        if not names(providers.get(module, [module.strip("_")])) & names(declared)
    }
    assert not undeclared
