"""Reads, merges and applies config policies. Pure."""

from core.documents.findings import Finding, Refused
from policies.config.engine.checking import Effective, Result, check_config, effective
from policies.config.engine.forcing import keys_without_effect_on_pods, privileged_keys
from policies.config.engine.reading import Document, check_storage, read_policy
from policies.config.engine.saving import check_saving
from policies.config.engine.step import ConfigStep, Version

__all__ = [
    "ConfigStep",
    "Document",
    "Effective",
    "Finding",
    "Refused",
    "Result",
    "Version",
    "check_config",
    "check_saving",
    "check_storage",
    "effective",
    "keys_without_effect_on_pods",
    "privileged_keys",
    "read_policy",
]
