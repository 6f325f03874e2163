"""The admission webhook's WSGI entry point. Don't preload it: its thread would not survive the fork."""

import os
import sys

import django

os.environ.setdefault("DJANGO_SETTINGS_MODULE", "portal.settings")
django.setup()

from actions.admission.rules_cache import RulesCache  # noqa: E402
from actions.admission.webhook import Application  # noqa: E402

# Switch threads every 0.5 ms instead of every 5 ms, so that reloading the rules does not delay answers.
sys.setswitchinterval(0.0005)
cache = RulesCache()
cache.start()
application = Application(cache)
