"""Runs every check on a scheduler configuration, and writes it out with its corrections."""

from dataclasses import dataclass
from typing import Any

from clusters.volcano.config_syntax import emit
from core.documents.findings import DocumentError, Finding, Refused
from core.documents.reading import MAX_BYTES
from policies.scheduling.volcano.catalog import Release, release_of
from policies.scheduling.volcano.combinations import CombinationCheck, gpu_modes_on
from policies.scheduling.volcano.reading import read
from policies.scheduling.volcano.report import Report, by_line
from policies.scheduling.volcano.structure import StructureCheck, plugins_of


@dataclass(frozen=True)
class Checked:
    config: str
    warnings: list[Finding]


@dataclass(frozen=True)
class Review:
    # With its corrections made. None when the text is too broken to edit.
    config: dict[str, Any] | None
    errors: list[Finding]
    warnings: list[Finding]


def new_plugin(name: str) -> dict[str, Any]:
    """Use Volcano's default entry. If they may choose victims, gang blocks preemption and drf ignores priority."""
    return {"name": name, "enablePreemptable": False} if name in ("gang", "drf") else {"name": name}


def template(version: str) -> str:
    """Return the default configuration of this version of Volcano."""
    shares = "capacity" if release_of(version).minor == 10 else "proportion"
    tiers = (("priority", "gang", "conformance"), ("overcommit", "drf", "predicates", shares, "nodeorder", "binpack"))
    plugins = [{"plugins": [new_plugin(name) for name in tier]} for tier in tiers]
    return emit({"actions": "enqueue, allocate, backfill", "tiers": plugins})


def review(text: str, version: str) -> Review:
    """Like `check`, for an editor: it gives everything that it found instead of raising."""
    release = release_of(version)
    try:
        source = read(text)
    except Refused as refusal:
        return Review(None, refusal.findings, [])
    report = Report(source.line_of)
    is_editable = StructureCheck(release, report).check(source.config)
    if is_editable:
        CombinationCheck(source.config, release, report).check()
    return Review(source.config if is_editable else None, by_line(report.errors), by_line(report.warnings))


def check(text: str, version: str) -> Checked:
    """`text` is bare or a ConfigMap. Lines refer to `text`, not to the `config` that comes back."""
    found = review(text, version)
    if found.errors or found.config is None:
        raise Refused(found.errors)
    config = emit(found.config)
    if len(config.encode()) > MAX_BYTES:
        raise DocumentError("Written out in full, the configuration is over a ConfigMap's limit of 1 MiB.")
    return Checked(config, found.warnings)


def change_warnings(old_text: str, new_text: str, version: str) -> list[Finding]:
    """Warn of changes that a running scheduler does not pick up. There are none if a text cannot be read."""
    old, new = review(old_text, version).config, review(new_text, version).config
    # v1.7 reads its GPU settings anew in each cycle.
    if old is None or new is None or version == "1.7":
        return []
    release = release_of(version)
    before, after = _device_settings(old), _device_settings(new)
    turned_on = list(gpu_modes_on(plugins_of(new), release))
    warnings = []
    for key in gpu_modes_on(plugins_of(old), release):
        if not isinstance(after.get(key), bool):
            message = f"Removing {key} leaves it on until the scheduler restarts. Write {key}: false instead."
            if turned_on:
                message += f" Otherwise the scheduler exits on finding {turned_on[0]} on as well."
            warnings.append(Finding(message))
    if before != after:
        warnings.append(Finding("GPU sharing settings don't reload cleanly. Restart the scheduler after this change."))
    if _volume_settings(old, release) != _volume_settings(new, release):
        warnings.append(Finding("The scheduler reads volumebinding.* only when it starts. Restart it afterwards."))
    return warnings


def _device_settings(config: dict[str, Any]) -> dict[str, Any]:
    settings: dict[str, Any] = {}
    for plugin in plugins_of(config):
        if plugin.name == "deviceshare":
            settings |= {"deviceshare": True, **plugin.arguments}
        elif plugin.name == "predicates":
            settings |= {key: value for key, value in plugin.arguments.items() if "GPU" in key or "NodeLock" in key}
    return settings


def _volume_settings(config: dict[str, Any], release: Release) -> dict[str, Any]:
    return {
        key: value
        for plugin in plugins_of(config)
        for key, value in plugin.arguments.items()
        if plugin.name == "predicates"
        and key.startswith("volumebinding.")
        and release.plugins[plugin.name].argument(key)
    }
