"""Reads, checks and writes Volcano's scheduler configuration, without Django or I/O."""

from core.documents.findings import Finding, Refused
from policies.scheduling.volcano.catalog import VERSIONS
from policies.scheduling.volcano.checking import Checked, change_warnings, check, template

__all__ = ["VERSIONS", "Checked", "Finding", "Refused", "change_warnings", "check", "template"]
