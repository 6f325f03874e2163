"""The portal's settings, cut off from whatever installation the environment points at."""

import atexit
import os
import shutil
import tempfile

for name in [name for name in os.environ if name.startswith("GPUPORTAL_") and not name.startswith("GPUPORTAL_TEST_")]:
    del os.environ[name]
os.environ["GPUPORTAL_DATA_DIR"] = tempfile.mkdtemp(prefix="gpuportal-test-")
atexit.register(shutil.rmtree, os.environ["GPUPORTAL_DATA_DIR"], ignore_errors=True)

from portal.settings import *  # noqa: E402, F403
from portal.settings import DATA_DIR, DATABASES  # noqa: E402

TEST_DATABASE = os.environ.get("GPUPORTAL_TEST_DATABASE") or "sqlite"
if TEST_DATABASE == "postgres":
    # The port is filled in once the server runs.
    DATABASES["default"] = {"ENGINE": "django.db.backends.postgresql", "NAME": "portal", "HOST": "127.0.0.1"}
elif TEST_DATABASE == "sqlite":
    # A file, because threads cannot share the in-memory default the way processes share the real one.
    DATABASES["default"]["TEST"] = {"NAME": str(DATA_DIR / "test.sqlite3")}
else:
    raise ValueError(f"GPUPORTAL_TEST_DATABASE must be sqlite or postgres, not {TEST_DATABASE!r}.")

PASSWORD_HASHERS = ["django.contrib.auth.hashers.MD5PasswordHasher"]
# Otherwise every new test client would scan all the static files.
WHITENOISE_AUTOREFRESH = True

# Messages are accepted and never run. Tests call the services that the tasks call.
CELERY_BROKER_URL = "memory://localhost"
CELERY_BROKER_TRANSPORT = "memory"
CELERY_BROKER_TRANSPORT_OPTIONS = {}
