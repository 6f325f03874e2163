from core.ui.views import page
from queues.jobs import views
from queues.jobs.history.views import Histories, HistoryDetail

urlpatterns = [
    page("admin/ai/jobs", views.Jobs.as_view(), "jobs"),
    page("admin/ai/jobs/<uuid:uuid>", views.JobDetail.as_view(), "job-detail"),
    page("admin/ai/job-history", Histories.as_view(), "job-histories"),
    page("admin/ai/job-history/<uuid:uuid>", HistoryDetail.as_view(), "job-history"),
]
