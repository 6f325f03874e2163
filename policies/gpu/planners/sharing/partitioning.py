"""Which workloads get MIG slices, and on which nodes."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from itertools import islice

from actions.proposals.nodes import ChangeKind
from clusters.nodes.gpu_operator import GpuOperator, offered_by
from clusters.placement.fit import exclusion
from clusters.pods import mig
from clusters.pods.requests import WHOLE_GPU
from policies.gpu.planners.sharing.candidates import (
    Candidate,
    GpuNode,
    PlannedChange,
    best_nodes_first,
    free_after_adding,
    pods_in,
)
from policies.gpu.planners.sharing.policies import Sharing

# These limit the planning time in a large cluster. The first is per node and profile, and more than fit on 8 cards.
MOST_FROM_OTHER_NODES = 64
MOST_FRUITLESS_NODES = 16

# The allowed profiles that a node has, smallest first, with their MiB.
Offer = tuple[tuple[mig.Profile, int], ...]


def offer_of(policy: Sharing, site: GpuNode) -> Offer:
    profiles = site.model.profiles.values() if site.model else ()
    allowed = (profile for profile in profiles if profile.name in policy.profiles)
    return tuple((profile, mib) for profile in allowed if (mib := profile.memory_on(site.host.node.labels)))


def smallest_profile(candidate: Candidate, model: mig.Model, offer: Offer) -> mig.Profile | None:
    for profile, mib in offer:
        holds_compute = candidate.peak.compute_percent * model.compute_slices <= 100 * profile.compute_slices
        if holds_compute and candidate.needed_mib <= mib:
            return profile
    return None


def partition(
    policy: Sharing, operator: GpuOperator, sites: Sequence[GpuNode], candidates: Sequence[Candidate]
) -> Iterator[PlannedChange]:
    offers = {site: offer for site in sites if (offer := offer_of(policy, site))}
    for model in dict.fromkeys(site.model for site in offers if site.model):
        own = [candidate for candidate in candidates if candidate.home.model is model]
        blocked = {site: operator.mig_obstacle(site.host) for site in offers if site.model is model}
        waiting = _Waiting(model, own, {site for site, why in blocked.items() if not why})
        fruitless = 0
        for site, residents in sorted(best_nodes_first(list(blocked), own), key=lambda pair: bool(blocked[pair[0]])):
            residents = [candidate for candidate in residents if candidate in waiting.left]
            if not waiting.left or (not residents and fruitless >= MOST_FRUITLESS_NODES):
                continue
            node = _Filling(site, model)
            if not residents and not node.has_spare_card():
                continue
            # A node that cannot be changed yet takes no workloads from the others.
            others = () if blocked[site] and not residents else waiting.for_offer(offers[site])
            if choice := node.choose(policy, offers[site], residents, others, blocked[site]):
                waiting.take(choice.resources)
                yield choice
            else:
                fruitless += not residents


class _Waiting:
    """The candidates that have no slice yet."""

    def __init__(self, model: mig.Model, candidates: Sequence[Candidate], usable: set[GpuNode]) -> None:
        self._model = model
        # Candidates whose own node cannot be partitioned go first, since they have no other option.
        self.left = dict.fromkeys(sorted(candidates, key=lambda item: (item.home in usable, -len(item.pods))))
        self._by_profile: dict[Offer, dict[mig.Profile, dict[Candidate, None]]] = {}

    def for_offer(self, offer: Offer) -> list[Candidate]:
        if offer not in self._by_profile:
            groups = self._by_profile[offer] = defaultdict(dict)
            for candidate in self.left:
                if profile := smallest_profile(candidate, self._model, offer):
                    groups[profile][candidate] = None
        return [item for group in self._by_profile[offer].values() for item in islice(group, MOST_FROM_OTHER_NODES)]

    def take(self, candidates: Iterable[Candidate]) -> None:
        for candidate in candidates:
            del self.left[candidate]
            for groups in self._by_profile.values():
                for group in groups.values():
                    group.pop(candidate, None)


class _Filling:
    """Fills one node's cards. It keeps all present slices, and each whole card that another workload uses."""

    def __init__(self, site: GpuNode, model: mig.Model) -> None:
        self._site, self._model = site, model
        self._spare = site.cards - sum(int(item.ask.requests.get(WHOLE_GPU, 0)) for item in site.leaving)

    def has_spare_card(self) -> bool:
        return self._spare > 0

    def choose(
        self, policy: Sharing, offer: Offer, own: Sequence[Candidate], others: Sequence[Candidate], blocked_by: str
    ) -> PlannedChange | None:
        site = self._site
        fitting = {
            candidate: profile
            for candidate in (*own, *others)
            if (profile := smallest_profile(candidate, self._model, offer))
            and profile.compute_slices < self._model.compute_slices
        }
        own_set = set(own)
        # Large slices go first, and small ones fill the gaps. If that frees nothing, try small ones first.
        for sign in (-1, 1):
            order = sorted(fitting, key=lambda item: (item not in own_set, sign * _size(fitting[item])))
            if chosen := self._pruned(self._filled({candidate: fitting[candidate] for candidate in order})):
                break
        else:
            return None
        # Every other evicted pod must be able to return, in case it fits on no other node.
        uids = {candidate.workload.uid for candidate in chosen}
        if any(exclusion(item.ask, site.host.node) for item in site.leaving if item.workload_uid not in uids):
            return None
        sliced = mig.fewest_cards(self._model, self._counts(chosen))
        layout = (*sliced, *((),) * (site.cards - len(sliced)))
        freed = pods_in(chosen) + site.cards - len(sliced) - site.whole_cards
        resources = {candidate: profile.resource for candidate, profile in chosen.items()}
        return PlannedChange(
            ChangeKind.REPARTITION, policy, site, resources, offered_by(layout), freed, blocked_by, layout
        )

    def _filled(self, wanted: dict[Candidate, mig.Profile]) -> dict[Candidate, mig.Profile]:
        chosen: dict[Candidate, mig.Profile] = {}
        counts, spare, free = self._site.slices, self._spare, self._site.host.node.free
        spares, has_gained = Counter[str](), True
        # A pod that gives up its card can free capacity for a workload that was skipped.
        while has_gained:
            has_gained, too_large = False, set[tuple[str, int, bool]]()
            for candidate, profile in wanted.items():
                vacated = sum(home is self._site for _, home in candidate.pods)
                shape = _shape(candidate, profile)
                if candidate in chosen or (not vacated and shape in too_large):
                    continue
                more = counts + Counter({profile.name: len(candidate.pods)})
                more_spares = spares | self._spares({candidate: profile})
                if self._cards(more + more_spares) > spare + vacated:
                    too_large.update([] if vacated else [shape])
                elif (left := free_after_adding(candidate, self._site, free)) is not None:
                    chosen[candidate], spares = profile, more_spares
                    counts, spare, free, has_gained = more, spare + vacated, left, has_gained or bool(vacated)
        return chosen

    def _pruned(self, chosen: dict[Candidate, mig.Profile]) -> dict[Candidate, mig.Profile]:
        """Drop the workloads whose restart would free nothing."""
        while True:
            cards = self._cards(self._counts(chosen))
            if pods_in(chosen) <= cards - self._cards(self._site.slices):
                return {}
            shapes = {_shape(candidate, profile): candidate for candidate, profile in chosen.items()}
            useless = (
                candidate
                for candidate in shapes.values()
                if cards - self._cards(self._counts(chosen, without=candidate)) >= len(candidate.pods)
            )
            if (dropped := next(useless, None)) is None:
                return chosen
            del chosen[dropped]

    def _counts(self, chosen: dict[Candidate, mig.Profile], without: Candidate | None = None) -> Counter[str]:
        kept = {item: profile for item, profile in chosen.items() if item is not without}
        used = Counter(profile.name for item, profile in kept.items() for _ in item.pods)
        return self._site.slices + used + self._spares(kept)

    def _spares(self, chosen: dict[Candidate, mig.Profile]) -> Counter[str]:
        """One free slice of a profile serves all rolling updates, since each gives one back."""
        free = self._site.host.node.free
        return Counter({one.name: 1 for item, one in chosen.items() if item.needs_spare and not free.get(one.resource)})

    def _cards(self, counts: Counter[str]) -> int:
        return len(mig.fewest_cards(self._model, counts))


def _shape(candidate: Candidate, profile: mig.Profile) -> tuple[str, int, bool]:
    return profile.name, len(candidate.pods), candidate.needs_spare


def _size(profile: mig.Profile) -> int:
    return profile.memory_slices + profile.compute_slices
