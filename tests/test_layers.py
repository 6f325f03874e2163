"""Import-linter checks only the folders that its contracts name. So every folder must be named."""

import re
import tomllib
from pathlib import Path

ROOT = Path(__file__).parents[1]
LINTER = tomllib.loads((ROOT / "pyproject.toml").read_text())["tool"]["importlinter"]


def folders_in(package):
    return {file.parent.name for file in package.glob("*/__init__.py")} - {"migrations", "templatetags"}


def test_the_folders_of_every_package_have_an_order():
    ordered = {
        container: set(re.findall(r"\w+", " ".join(contract["layers"])))
        for contract in LINTER["contracts"]
        for container in contract.get("containers", ())
    }
    packages = [file.parent for root in LINTER["root_packages"] for file in (ROOT / root).rglob("__init__.py")]
    folders = {".".join(package.relative_to(ROOT).parts): folders_in(package) for package in packages}
    unordered = {name: found - ordered.get(name, set()) for name, found in folders.items() if len(found) > 1}
    assert {name: found for name, found in unordered.items() if found} == {}
    assert not [contract["name"] for contract in LINTER["contracts"] if "ignore_imports" in contract]
