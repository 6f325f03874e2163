import sqlite3
from contextlib import closing
from datetime import timedelta

import pytest
from django.db import OperationalError, connection
from django.utils import timezone

from core.accounts.models import Token
from core.db.write_lock import skip_if_database_busy
from queues.models import QueueSource

pytestmark = [
    pytest.mark.main_job,
    pytest.mark.skipif(connection.vendor != "sqlite", reason="PostgreSQL has no such lock."),
    pytest.mark.django_db(transaction=True),
]


def test_reading_does_not_wait_for_a_writer(people, api_as, cluster):
    api, earlier = api_as(people.admin), timezone.now() - timedelta(minutes=5)
    queues = api.get("/api/v1/queues/").json()["count"]
    Token.objects.update(last_used_at=earlier)
    QueueSource.objects.update(synced_at=earlier)

    def noted():
        return {Token.objects.get().last_used_at, QueueSource.objects.get().synced_at}

    with closing(sqlite3.connect(connection.settings_dict["NAME"])) as writer:
        writer.execute("BEGIN IMMEDIATE")
        assert api.get("/api/v1/queues/").json()["count"] == queues
    assert noted() == {earlier}
    api.get("/api/v1/queues/")
    assert min(noted()) > earlier


def test_other_errors_are_raised_and_writers_stay_patient():
    with connection.cursor() as cursor:
        with pytest.raises(OperationalError, match="no such table"), skip_if_database_busy():
            cursor.execute("DELETE FROM missing")
        patience = cursor.execute("PRAGMA busy_timeout").fetchone()[0]
    assert patience == 1000 * connection.settings_dict["OPTIONS"]["timeout"]
