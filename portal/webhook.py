"""The admission webhook's process. `gpuportal webhook` and `gpuportal serve` start it."""

import os
import sys

import django

from portal.tls_server import serve


def main() -> None:
    os.environ.setdefault("DJANGO_SETTINGS_MODULE", "portal.settings")
    django.setup()
    from actions.admission.rules_cache import RulesCache
    from actions.admission.webhook import application_for

    # Switch threads every 0.5 ms instead of every 5 ms, so that reloading the rules does not delay answers.
    sys.setswitchinterval(0.0005)
    cache = RulesCache()
    cache.start()
    serve(application_for(cache), *sys.argv[1:])


if __name__ == "__main__":
    main()
