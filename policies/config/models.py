import json
from functools import cached_property
from typing import Any
from uuid import UUID, uuid4

from django.db import models

from core.accounts.models import Workspace
from core.db.encryption import decrypt_json, encrypt
from core.documents.credentials import hide_for_storing
from core.documents.yaml_writer import as_yaml

POLICY_TYPE = "config-policy"
GLOBAL_SCOPE = UUID(int=0)


class PolicyType(models.TextChoices):
    EXPERIMENTS = "experiments"
    TASKS = "tasks"


class ConfigPolicy(models.Model):
    """One scope's policy for one workload type. The row stays after a delete, to keep its versions."""

    uuid = models.UUIDField(default=uuid4, unique=True, editable=False)
    # The workspace's UUID, which a deleted workspace gets back when it is restored.
    scope = models.UUIDField()
    workload_type = models.CharField(max_length=20, choices=PolicyType)
    version = models.PositiveIntegerField(default=0)
    # Both are set only while a document is in effect.
    workspace = models.ForeignKey(Workspace, models.PROTECT, null=True, related_name="config_policies")
    current = models.OneToOneField("PolicyVersion", models.PROTECT, null=True, related_name="in_force_as")

    class Meta:
        verbose_name_plural = "config policies"
        constraints = [models.UniqueConstraint(fields=["scope", "workload_type"], name="one_policy_per_scope_and_type")]

    def __str__(self) -> str:
        return f"for {self.workload_type}"

    @property
    def data(self) -> dict[str, Any]:
        return self.current.data if self.current else {}

    @property
    def text(self) -> str:
        return self.current.text if self.current else ""


class PolicyVersion(models.Model):
    """Never changed or removed: workloads are stamped with its id, and their new pods are shaped by it."""

    policy = models.ForeignKey(ConfigPolicy, models.PROTECT, related_name="versions")
    number = models.PositiveIntegerField()
    # The YAML as it was written, and its data. Empty where the policy was deleted.
    encrypted_document = models.TextField(blank=True)
    # Without its credentials and its variables' values, so that limits hold even if the key is lost.
    # Text rather than JSONField, with which PostgreSQL would reorder the keys.
    data_json = models.TextField()
    author = models.CharField(max_length=253)
    # Whether the author was a platform admin, who alone may grant a priority above a workspace's ceiling.
    by_admin = models.BooleanField(default=False)
    restored_from = models.PositiveIntegerField(null=True)
    created_at = models.DateTimeField(auto_now_add=True)

    class Meta:
        ordering = ["-number"]
        constraints = [models.UniqueConstraint(fields=["policy", "number"], name="one_config_version_per_number")]

    def __str__(self) -> str:
        return f"version {self.number} of the config policy {self.policy}"

    @staticmethod
    def columns_for(text: str, data: dict[str, Any]) -> dict[str, str]:
        document = encrypt(json.dumps([text, data])) if text else ""
        return {"encrypted_document": document, "data_json": json.dumps(hide_for_storing(data))}

    @cached_property
    def _document(self) -> tuple[str, dict[str, Any]]:
        if document := decrypt_json(self.encrypted_document, self):
            return document[0], document[1]
        data = json.loads(self.data_json)
        return "" if self.deleted else as_yaml(data), data

    @property
    def text(self) -> str:
        return self._document[0]

    @property
    def data(self) -> dict[str, Any]:
        return self._document[1]

    @property
    def deleted(self) -> bool:
        return not self.encrypted_document

    @property
    def is_history(self) -> bool:
        return self.policy.current_id != self.pk
