"""Reads, merges and applies config policies, without Django or I/O."""

from core.documents.findings import Finding, Refused
from policies.config.engine.admission_step import ConfigStep, Version
from policies.config.engine.effective_policy import Effective, Result, check_config, effective
from policies.config.engine.pod_settings import keys_without_effect_on_pods, privileged_keys
from policies.config.engine.reading import Document, check_storage, read_policy
from policies.config.engine.scope_conflicts import check_saving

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
