"""Adds an entry to a ConfigMap of the GPU operator. It does nothing until a node's label names it, so it may stay."""

import json
import re
import time
from datetime import timedelta
from typing import Any, ClassVar

import yaml

from clusters.adapters.steps.base import FieldChanges, Ref, Run, Step
from clusters.kube.manifests import annotation, field_at
from clusters.kube.resources import CONFIG_MAP, Manifest
from clusters.nodes.gpu_operator import MIG_FILE, NO_MIG, NO_MIG_ENTRY
from core.documents.reading import load_yaml
from core.documents.yaml_writer import as_yaml
from core.errors import Conflict

# A kubelet refreshes a mounted ConfigMap within about a minute and a half. This annotation on it gives another time.
SYNC_SECONDS = "gpuportal/sync-seconds"
USUAL_SYNC_SECONDS = 90
_MIG_CONFIGS = re.compile(r"^mig-configs:[ \t]*(?:#.*)?\n(?=(?:[ \t]*(?:#.*)?\n)*( +)\S)", re.MULTILINE)


class AddPluginConfig(Step, frozen=True, tag="add-plugin-config"):
    namespace: str
    name: str
    key: str
    # As JSON.
    entry: str
    deadline: ClassVar[timedelta] = timedelta(minutes=20)
    is_lasting: ClassVar[bool] = False

    def describe(self) -> str:
        return f"Add the config {self.key} to ConfigMap {self.namespace}/{self.name}"

    def changes(self) -> FieldChanges:
        return {f"ConfigMap {self.namespace}/{self.name}": {self.key: (None, self.entry)}}

    def advance(self, run: Run) -> str:
        if (seen := run.kube.get(CONFIG_MAP, self.name, self.namespace)) is None:
            raise Conflict(f"ConfigMap {self.namespace}/{self.name} has been deleted.")
        if data := self._missing(seen.get("data") or {}):
            Ref.to(CONFIG_MAP, seen).patch(run.kube, seen, {"data": data})
        if data or "config-added-at" not in run.memory:
            run.remember("config-added-at", time.time())
        chosen = field_at(seen, annotation(SYNC_SECONDS)) or ""
        seconds = int(chosen) if re.fullmatch("[0-9]{1,3}", chosen) else USUAL_SYNC_SECONDS
        has_arrived = time.time() >= run.memory["config-added-at"] + seconds
        return "" if has_arrived else f"Giving the config {seconds} seconds to reach NVIDIA's pod on the node."

    def _missing(self, data: Manifest) -> Manifest:
        if self.key not in data:
            return {self.key: as_yaml(json.loads(self.entry))}
        self._check(parsed(data[self.key]))
        return {}

    def _check(self, present: object) -> None:
        if present != json.loads(self.entry):
            raise Conflict(f"Someone has edited {self.key} in ConfigMap {self.namespace}/{self.name}. Remove it.")


class AddMigConfig(AddPluginConfig, frozen=True, tag="add-mig-config"):
    def _missing(self, data: Manifest) -> Manifest:
        if (entries := mig_entries(data.get(MIG_FILE))) is None:
            raise Conflict(f"ConfigMap {self.namespace}/{self.name} has no readable {MIG_FILE} any more.")
        if self.key in entries:
            self._check(entries[self.key])
        wanted = {NO_MIG: NO_MIG_ENTRY, self.key: json.loads(self.entry)}
        missing = {key: entry for key, entry in wanted.items() if key not in entries}
        return {MIG_FILE: with_mig_entries(data[MIG_FILE], missing)} if missing else {}


def parsed(text: str | None) -> Any:
    try:
        # The first reading bounds its size. The second is YAML 1.1, as NVIDIA's programs read it, where `no` is false.
        load_yaml(text or "")
        # Through JSON, so that dates and the like become text.
        return json.loads(json.dumps(yaml.safe_load(text or ""), default=str))
    except (yaml.YAMLError, TypeError, ValueError):
        return None


def mig_entries(text: str | None) -> Manifest | None:
    entries = field_at(parsed(text), ("mig-configs",))
    return entries if isinstance(entries, dict) else None


def with_mig_entries(text: str, entries: Manifest) -> str:
    """Inserts lines where it can, which keeps the file's comments."""
    wanted = parsed(text)
    wanted["mig-configs"] |= entries
    if found := _MIG_CONFIGS.search(text):
        lines = "".join(f"{found[1]}{key}: {json.dumps(entry)}\n" for key, entry in entries.items())
        if parsed(inserted := text[: found.end()] + lines + text[found.end() :]) == wanted:
            return inserted
    return as_yaml(wanted)
