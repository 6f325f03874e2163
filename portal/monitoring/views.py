from typing import Any

from django.conf import settings

from core.ui.views import Page
from portal.monitoring.status import status_for


class StatusPage(Page):
    template_name = "monitoring/status.html"
    title = "Status"
    subtitle = "Whether the portal itself is working: its workers, beat and passes."

    def get_context_data(self, **context: Any) -> dict[str, Any]:
        return super().get_context_data(status=status_for(self.actor), keep_days=settings.KEEP_DAYS, **context)
