"""Rules out, at a glance, the rules that need something which none of a workload's pods has. Pure."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from itertools import groupby

from clusters.kube.resources import Manifest
from policies.rules.environment import containers_of
from policies.rules.matcher import Rule


class Shortlist:
    """Quickly excludes rules that cannot match. Each alternative needs all its identifiers, so it is indexed by one."""

    def __init__(self, rules: Sequence[Rule]) -> None:
        self._rules = rules
        # Rule indexes by source, key and value. The value None matches any value.
        self._filed: dict[str, dict[str, dict[str | None, list[int]]]] = defaultdict(dict)
        self._by_variable: dict[str, list[int]] = defaultdict(list)
        uses = Counter(one for rule in rules for identifiers in rule.alternatives for one in identifiers)
        for place, rule in enumerate(rules):
            for identifiers in filter(None, rule.alternatives):
                rarest = min(identifiers, key=lambda one: (one.source == "env", one.value is None, uses[one]))
                if rarest.source == "env":
                    self._by_variable[rarest.key].append(place)
                else:
                    self._filed[f"{rarest.source}s"].setdefault(rarest.key, {}).setdefault(rarest.value, []).append(
                        place
                    )

    def for_pods(self, pods: Sequence[Manifest]) -> list[Rule]:
        """Return the rules that may match, by precedence.

        Pass real pods, which Kubernetes has validated, not templates.
        """
        places: set[int] = set()
        for part, by_key in self._filed.items():
            for written, _ in groupby(pod["metadata"].get(part) or {} for pod in pods):
                for key in by_key.keys() & written.keys():
                    places.update(by_key[key].get(None, ()), by_key[key].get(written[key], ()))
        for pod in pods if self._by_variable else ():
            for container in containers_of(pod.get("spec") or {}):
                own = (entry.get("name") for entry in container.get("env") or ())
                # A ConfigMap in `envFrom` may set any variable.
                for name in self._by_variable if container.get("envFrom") else own:
                    places.update(self._by_variable.get(name, ()))
        return [self._rules[place] for place in sorted(places)]
