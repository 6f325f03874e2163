from django.db import models

from core.accounts.models import Workspace


class BudgetLevel(models.Model):
    """The highest percentage of its budget that a workspace has been told of in one month."""

    workspace = models.OneToOneField(Workspace, models.CASCADE, related_name="+")
    # The month's first day.
    month = models.DateField()
    percent = models.PositiveSmallIntegerField(default=0)

    def __str__(self) -> str:
        return f"The budget of {self.workspace}"
