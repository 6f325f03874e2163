from core.ui.views import page
from policies.scheduling import confirmations, views

ROOT = views.LIST_URL.lstrip("/")
POLICY = f"{ROOT}/details/<uuid:uuid>"

urlpatterns = [
    page(ROOT, views.Policies.as_view(), "scheduling-policies"),
    page(f"{ROOT}/in-force", views.InForce.as_view(), "scheduling-in-force"),
    page(POLICY, views.PolicyDetail.as_view(), "scheduling-detail"),
    page(f"{POLICY}/status", views.PolicyStatus.as_view(), "scheduling-status"),
    page(f"{POLICY}/enable", confirmations.Enable.as_view(), "scheduling-enable"),
    page(f"{POLICY}/disable", confirmations.Disable.as_view(), "scheduling-disable"),
    page(f"{POLICY}/rollback", confirmations.RollBack.as_view(), "scheduling-rollback"),
    page(f"{POLICY}/adopt", confirmations.Adopt.as_view(), "scheduling-adopt"),
    page(f"{POLICY}/reapply", confirmations.Reapply.as_view(), "scheduling-reapply"),
    page(f"{POLICY}/delete", confirmations.Delete.as_view(), "scheduling-delete"),
]
