from actions.approvals import views
from core.ui.views import page

urlpatterns = [
    page("admin/ai/approvals", views.Approvals.as_view(), "approvals"),
    page("admin/ai/approvals/approve", views.Approve.as_view(), "actions-approve"),
    page("admin/ai/approvals/reject", views.Reject.as_view(), "actions-reject"),
    page("admin/ai/approvals/snooze", views.Snooze.as_view(), "actions-snooze"),
    page("admin/ai/approvals/revert", views.Revert.as_view(), "actions-revert"),
    page("admin/ai/approvals/<uuid:uuid>", views.ActionDetail.as_view(), "action-detail"),
]
