"""Checks that no other distribution has overwritten the portal's packages, whose names also exist on PyPI."""

import re
from importlib import metadata, util
from pathlib import Path

import click

DISTRIBUTION = "gpu-policy-portal"
PACKAGES = ("portal", "actions", "clusters", "core", "policies", "priority", "queues", "recycling")
ROOT = Path(__file__).resolve().parents[2]
# The start of a line in a distribution's list of files.
_OURS = re.compile(rf"^({'|'.join(PACKAGES)})(?:/|\.py,)", re.MULTILINE)


def check_packages() -> None:
    """Check the packages without importing them."""
    claims = _claims()
    if problems := [problem for name in PACKAGES if (problem := _problem(name, claims))]:
        remedy = f"Install {DISTRIBUTION} again, in an environment of its own: a new venv, pipx or uv tool."
        raise click.ClickException("\n".join([*problems, remedy]))


def _problem(name: str, claims: dict[tuple[Path, str], str]) -> str:
    if other := claims.get((ROOT, name)):
        return f"The distribution {other} has overwritten the portal's package '{name}' in {ROOT}."
    spec = util.find_spec(name)
    if spec is None or spec.origin is None:
        return f"Files of the portal's package '{name}' are gone from {ROOT}. Another package may have removed them."
    origin = Path(spec.origin).resolve()
    if origin != ROOT / name / "__init__.py":
        other = claims.get((origin.parent.parent, name)) or claims.get((origin.parent, name))
        return (
            f"The portal's package '{name}' is hidden by {origin}{f', of the distribution {other}' if other else ''}."
        )
    return ""


def _claims() -> dict[tuple[Path, str], str]:
    """Return the other distributions that have installed one of our package names, by folder and name."""
    claims: dict[tuple[Path, str], str] = {}
    for distribution in metadata.distributions():
        names = set(_OURS.findall(distribution.read_text("RECORD") or ""))
        if names and re.sub(r"[_.]", "-", distribution.name) != DISTRIBUTION:
            folder = Path(str(distribution.locate_file(""))).resolve()
            claims |= {(folder, name): f"{distribution.name} {distribution.version}" for name in names}
    return claims
