from core.ui.views import page
from queues.jobs import views

urlpatterns = [
    page("admin/ai/jobs", views.Jobs.as_view(), "jobs"),
    page("admin/ai/jobs/<uuid:uuid>", views.JobDetail.as_view(), "job-detail"),
]
