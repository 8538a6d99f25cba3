"""What a pod asks of the scheduler: affinity, spreading and gates."""

from minik8s.api.names import dns_label, qualified_name
from minik8s.api.objects import Object

from ....registry.invalid import Errors, duplicate, forbidden, invalid, required
from ....registry.metadata import follows
from ...field_rules import choices
from ...rules import distinct, each, one_of, validate_label_selector
from ...scheduling_rules import validate_node_selector, validate_node_selector_term
from .parts import PREFERRED, REQUIRED, each_pod_affinity_term

_INCLUSION_POLICIES = dict.fromkeys(("nodeAffinityPolicy", "nodeTaintsPolicy"), ("Honor", "Ignore"))


def validate_affinity(spec: Object, path: str) -> Errors:
    for name, rules in spec["affinity"].items():
        here = f"{path}.affinity.{name}"
        if name == "nodeAffinity" and REQUIRED in rules:
            yield from validate_node_selector(rules[REQUIRED], f"{here}.{REQUIRED}")
        for there, term in each(rules, PREFERRED, here):
            if not 1 <= term["weight"] <= 100:
                yield invalid(f"{there}.weight", term["weight"], "must be in the range 1-100")
            if name == "nodeAffinity":
                yield from validate_node_selector_term(term["preference"], f"{there}.preference", check_values=False)
    for here, term in each_pod_affinity_term(spec, path):
        yield from _validate_pod_affinity_term(term, here)


def _validate_pod_affinity_term(term: Object, path: str) -> Errors:
    for name in ("labelSelector", "namespaceSelector"):
        yield from validate_label_selector(term.get(name), f"{path}.{name}")
    for namespace in term.get("namespaces", ()):
        yield from follows(dns_label, f"{path}.namespace", namespace)
    yield from _validate_label_keys(term, path)
    mismatched = set(term.get("mismatchLabelKeys", ()))
    for here, key in each(term, "matchLabelKeys", path):
        if key in mismatched:
            yield invalid(here, key, "exists in both matchLabelKeys and mismatchLabelKeys")
    if not term["topologyKey"]:
        yield required(f"{path}.topologyKey", "can not be empty")
    yield from follows(qualified_name, f"{path}.topologyKey", term["topologyKey"])


def _validate_label_keys(term: Object, path: str) -> Errors:
    selector = term.get("labelSelector")
    for name in ("matchLabelKeys", "mismatchLabelKeys"):
        if name in term and selector is None:
            yield forbidden(f"{path}.{name}", "must not be specified when labelSelector is not set")
        elif name in term:
            for here, key in each(term, name, path):
                yield from follows(qualified_name, here, key)
    if selector and (positions := {key: index for index, key in enumerate(term.get("matchLabelKeys", ()))}):
        # A pod's keys have been merged into its selector by now, so a clash shows as a second mention.
        mentioned = set(selector.get("matchLabels", ()))
        for key in (expression["key"] for expression in selector.get("matchExpressions", ())):
            if key in positions and key in mentioned:
                yield invalid(f"{path}[{positions[key]}]", key, "exists in both matchLabelKeys and labelSelector")
            mentioned.add(key)


def validate_spread(spec: Object, path: str) -> Errors:
    constraints = list(each(spec, "topologySpreadConstraints", path))
    last = {(constraint["topologyKey"], constraint["whenUnsatisfiable"]): here for here, constraint in constraints}
    for here, constraint in constraints:
        key, action = constraint["topologyKey"], constraint["whenUnsatisfiable"]
        for name in ("maxSkew", "minDomains"):
            if constraint.get(name, 1) <= 0:
                yield invalid(f"{here}.{name}", constraint[name], "must be greater than zero")
        if not key:
            yield required(f"{here}.topologyKey", "can not be empty")
        yield from one_of(f"{here}.whenUnsatisfiable", action, ("DoNotSchedule", "ScheduleAnyway"))
        if last[key, action] != here:
            yield duplicate(f"{here}.{{topologyKey, whenUnsatisfiable}}", f"{{{key}, {action}}}")
        if "minDomains" in constraint and action != "DoNotSchedule":
            detail = f"can only use minDomains if whenUnsatisfiable=DoNotSchedule, not {action}"
            yield invalid(f"{here}.minDomains", constraint["minDomains"], detail)
        yield from choices(constraint, here, _INCLUSION_POLICIES)
        yield from _validate_label_keys(constraint, here)
        yield from validate_label_selector(constraint.get("labelSelector"), f"{here}.labelSelector")


def validate_scheduling_gates(spec: Object, path: str) -> Errors:
    names = [(here, gate["name"]) for here, gate in each(spec, "schedulingGates", path)]
    for here, name in names:
        yield from follows(qualified_name, here, name)
    yield from distinct(names)
