"""A pod, with what the plugins ask of it worked out once."""

from collections import Counter
from typing import NamedTuple

from minik8s.api.conditions import conditions_of, find_condition
from minik8s.api.fit import granted_spec, host_ports, requests_of
from minik8s.api.objects import Object, dig, is_deleting, labels_of, namespace_of, uid_of
from minik8s.api.quantity import milli
from minik8s.api.selectors import Selector, from_label_selector
from minik8s.api.volumes import claims_of

REQUIRED = "requiredDuringSchedulingIgnoredDuringExecution"
PREFERRED = "preferredDuringSchedulingIgnoredDuringExecution"

_NOMINAL = {"cpu": milli("100m"), "memory": milli("200Mi")}


class Term(NamedTuple):
    """A pod affinity term: which pods it is about, and the node label that says what "near" means."""

    selector: Selector
    namespaces: frozenset[str]
    namespace_selector: Selector | None
    topology_key: str


class PodInfo:
    def __init__(self, pod: Object) -> None:
        spec = pod["spec"]
        self.pod, self.uid, self.namespace, self.labels = pod, uid_of(pod), namespace_of(pod), labels_of(pod)
        self.priority: int = spec.get("priority", 0)
        self.terminating = is_deleting(pod)
        self.requests, self.ports, self.claims = requests_of(spec), host_ports(spec), claims_of(pod)
        self.resize = _pending_resize(pod)
        if self.resize:  # one that is only put off may yet happen, so the larger amounts count
            granted = Counter(requests_of(granted_spec(pod)))
            self.requests = granted if self.resize == "Infeasible" else granted | Counter(self.requests)
        self.nominal_cpu, self.nominal_memory = self._nominal("cpu"), self._nominal("memory")
        self.affinity = self._required("podAffinity")
        self.anti_affinity = self._required("podAntiAffinity")
        self.preferences = self._preferred("podAffinity", 1) + self._preferred("podAntiAffinity", -1)
        """Each with its weight, which is negative for anti-affinity."""

    @property
    def spec(self) -> Object:
        spec: Object = self.pod["spec"]
        return spec

    def describes(self, pod: Object) -> bool:
        """Whether a newer version of the pod takes the same from its node, and is selected by the same."""
        return (
            is_deleting(pod) == self.terminating
            and labels_of(pod) == self.labels
            and _pending_resize(pod) == self.resize
            and all(pod["spec"].get(part) == self.spec.get(part) for part in ("containers", "initContainers"))
        )

    def _nominal(self, resource: str) -> int:
        """For scoring, a container without a request counts as a small one, or such pods would pile up."""
        unstated = sum(resource not in dig(c, "resources", "requests", default=()) for c in self.spec["containers"])
        return self.requests.get(resource, 0) + unstated * _NOMINAL[resource]

    def _required(self, kind: str) -> list[Term]:
        return [self._term(term) for term in dig(self.spec, "affinity", kind, REQUIRED, default=())]

    def _preferred(self, kind: str, sign: int) -> list[tuple[Term, int]]:
        weighted = dig(self.spec, "affinity", kind, PREFERRED, default=())
        return [(self._term(entry["podAffinityTerm"]), sign * entry["weight"]) for entry in weighted]

    def _term(self, term: Object) -> Term:
        by_labels = term.get("namespaceSelector")
        named = term.get("namespaces") or ([self.namespace] if by_labels is None else [])
        namespace_selector = None if by_labels is None else from_label_selector(by_labels)
        selector = from_label_selector(term.get("labelSelector"))
        return Term(selector, frozenset(named), namespace_selector, term["topologyKey"])


def _pending_resize(pod: Object) -> str | None:
    return (find_condition(conditions_of(pod), "PodResizePending") or {}).get("reason")
