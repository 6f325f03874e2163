"""Reads, merges and applies config policies, without Django or I/O."""

# ruff: noqa: F401
from core.documents.findings import Finding, Refused
from policies.config.engine.admission_step import ConfigStep, Version
from policies.config.engine.effective_policy import Effective, Result, check_config, effective
from policies.config.engine.pod_settings import keys_without_effect_on_pods, privileged_keys
from policies.config.engine.reading import Document, check_storage, read_policy
from policies.config.engine.scope_conflicts import check_saving
