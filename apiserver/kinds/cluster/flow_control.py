"""FlowSchema and PriorityLevelConfiguration."""

import math

from minik8s.api.conditions import conditions_of, find_condition
from minik8s.api.names import dns_label, dns_subdomain
from minik8s.api.objects import Object, dig, name_of

from ...registry.columns import AGE, NAME, Column
from ...registry.invalid import Errors, forbidden, invalid, required, unsupported
from ...registry.metadata import follows
from ...registry.strategy import Strategy, field_at
from ...schema.defaults import default_values
from ..cells import NONE
from ..rules import distinct, each, must_follow, needs, one_of

_SUBJECTS = {"Group": "group", "ServiceAccount": "serviceAccount", "User": "user"}
_VERBS = ("create", "delete", "deletecollection", "get", "list", "patch", "proxy", "update", "watch")
_MANDATORY = ("exempt", "catch-all")

default_values("flowcontrol.v1.FlowSchemaSpec", matchingPrecedence=1000)
default_values("flowcontrol.v1.ExemptPriorityLevelConfiguration", nominalConcurrencyShares=0, lendablePercent=0)
default_values("flowcontrol.v1.LimitedPriorityLevelConfiguration", nominalConcurrencyShares=30, lendablePercent=0)
default_values("flowcontrol.v1.QueuingConfiguration", handSize=8, queues=64, queueLengthLimit=50)


class _FlowControl(Strategy):
    has_generation = finalizers_need_domain = True

    def validate_update(self, obj: Object, old: Object) -> Errors:
        yield from self.validate(obj)
        # The shares of the exempt level are the one thing that can be tuned in the mandatory objects.
        if name_of(obj) in _MANDATORY and obj["spec"] | {"exempt": None} != old["spec"] | {"exempt": None}:
            yield invalid("spec", obj["spec"], f"spec of '{name_of(obj)}' must equal the fixed value")

    def validate_status(self, obj: Object, old: Object) -> Errors:
        conditions = list(each(obj["status"], "conditions", "status"))
        yield from distinct((f"{path}.type", condition.get("type", "")) for path, condition in conditions)
        for path, condition in conditions:
            yield from needs(condition, path, "type")


def _missing_level(schema: Object) -> str:
    condition = find_condition(conditions_of(schema), "Dangling")
    return str(condition.get("status", "")) if condition else "?"


class FlowSchemaStrategy(_FlowControl):
    serves = ("flowcontrol.apiserver.k8s.io", "v1", "flowschemas")
    columns = (
        NAME,
        Column("PriorityLevel", field_at("spec", "priorityLevelConfiguration", "name")),
        Column("MatchingPrecedence", lambda schema: schema["spec"]["matchingPrecedence"]),
        Column("DistinguisherMethod", field_at("spec", "distinguisherMethod", "type", default=NONE)),
        AGE,
        Column("MissingPL", _missing_level),
    )

    def validate(self, obj: Object) -> Errors:
        spec = obj["spec"]
        if not 0 < (precedence := spec["matchingPrecedence"]) <= 10000:
            detail = "must be a positive value" if precedence < 0 else "must not be greater than 10000"
            yield invalid("spec.matchingPrecedence", precedence, detail)
        elif precedence == 1 and obj["metadata"].get("name") != "exempt":
            yield invalid("spec.matchingPrecedence", 1, "only the schema named 'exempt' may have matchingPrecedence 1")
        if (method := spec.get("distinguisherMethod")) and method["type"] not in ("ByNamespace", "ByUser"):
            yield unsupported("spec.distinguisherMethod.type", method, ("ByNamespace", "ByUser"))
        level = spec["priorityLevelConfiguration"]["name"]
        yield from must_follow(dns_subdomain, "spec.priorityLevelConfiguration.name", level)
        for path, rule in each(spec, "rules", "spec"):
            yield from _rule_errors(rule, path)


def _rule_errors(rule: Object, path: str) -> Errors:
    yield from needs(rule, path, "subjects")
    for here, subject in each(rule, "subjects", path):
        yield from _subject_errors(subject, here)
    if "resourceRules" not in rule and "nonResourceRules" not in rule:
        yield required(path, "at least one of resourceRules and nonResourceRules has to be non-empty")
    for here, part in each(rule, "resourceRules", path):
        yield from _list_errors(part, here, "verbs", "apiGroups", "resources")
        if part["namespaces"] or not part.get("clusterScope"):
            yield from _list_errors(part, here, "namespaces")
        for where, namespace in each(part, "namespaces", here) if "*" not in (part["namespaces"] or ()) else ():
            yield from follows(dns_label, where, namespace)
    for here, part in each(rule, "nonResourceRules", path):
        yield from _list_errors(part, here, "verbs", "nonResourceURLs")
        for where, url in each(part, "nonResourceURLs", here) if "*" not in (part["nonResourceURLs"] or ()) else ():
            if not url.startswith("/") or " " in url or "//" in url or "*" in url.removesuffix("/*"):
                yield invalid(where, url, "must start with a slash, and may end with '/*'")


def _list_errors(rule: Object, path: str, *names: str) -> Errors:
    yield from needs(rule, path, *names)
    for name in names:
        if "*" in (values := rule[name] or []):
            if len(values) > 1:
                yield invalid(f"{path}.{name}", values, f"if '*' is present, must not specify other {name}")
        elif name == "verbs" and not set(values).issubset(_VERBS):
            yield unsupported(f"{path}.verbs", values, _VERBS)


def _subject_errors(subject: Object, path: str) -> Errors:
    if (own := _SUBJECTS.get(kind := subject["kind"])) is None:
        yield unsupported(f"{path}.kind", kind, _SUBJECTS)
        return
    for name in sorted(subject.keys() - {"kind", own}):
        yield forbidden(f"{path}.{name}", f"{name} is forbidden when subject kind is not '{name[0].upper()}{name[1:]}'")
    if own not in subject:
        yield required(f"{path}.{own}", f"{own} is required when subject kind is '{kind}'")
    elif kind != "ServiceAccount":
        yield from needs(subject[own], f"{path}.{own}", "name")
    else:
        if subject[own]["name"] != "*":
            yield from must_follow(dns_subdomain, f"{path}.{own}.name", subject[own]["name"])
        yield from must_follow(dns_label, f"{path}.{own}.namespace", subject[own]["namespace"])


def _queuing(title: str, name: str) -> Column:
    return Column(title, lambda level: dig(level["spec"], "limited", "limitResponse", "queuing", name, default=NONE))


class PriorityLevelStrategy(_FlowControl):
    serves = ("flowcontrol.apiserver.k8s.io", "v1", "prioritylevelconfigurations")
    columns = (
        NAME,
        Column("Type", field_at("spec", "type")),
        Column(
            "NominalConcurrencyShares", lambda o: dig(o["spec"], "limited", "nominalConcurrencyShares", default=NONE)
        ),
        _queuing("Queues", "queues"),
        _queuing("HandSize", "handSize"),
        _queuing("QueueLengthLimit", "queueLengthLimit"),
        AGE,
    )

    def validate(self, obj: Object) -> Errors:
        spec, type_ = obj["spec"], obj["spec"]["type"]
        if (obj["metadata"].get("name") == "exempt") != (type_ == "Exempt"):
            yield invalid("spec.type", type_, "type must be 'Exempt' if and only if name is 'exempt'")
        if type_ not in ("Exempt", "Limited"):
            yield unsupported("spec.type", type_, ("Exempt", "Limited"))
            return
        own = type_.lower()
        for name in spec.keys() - {"type", own}:
            yield forbidden(f"spec.{name}", f"must be nil if the type is {type_}")
        for name, value in spec.get(own, {}).items():
            if name == "limitResponse":
                yield from _response_errors(value, "spec.limited.limitResponse")
            elif value < 0 or (name == "lendablePercent" and value > 100):
                bounds = "between 0 and 100, inclusive" if name == "lendablePercent" else "a non-negative integer"
                yield invalid(f"spec.{own}.{name}", value, f"must be {bounds}")
        if type_ == "Limited" and "limited" not in spec:
            yield required("spec.limited", "must not be empty when type is Limited")


def _response_errors(response: Object, path: str) -> Errors:
    yield from one_of(f"{path}.type", response["type"], ("Queue", "Reject"))
    if response["type"] == "Reject" and "queuing" in response:
        yield forbidden(f"{path}.queuing", "must be nil if limited.limitResponse.type is not Limited")
    elif response["type"] == "Queue" and "queuing" not in response:
        yield required(f"{path}.queuing", "must not be empty if limited.limitResponse.type is Limited")
    elif response["type"] == "Queue":
        queuing, here = response["queuing"], f"{path}.queuing"
        yield from (
            invalid(f"{here}.{name}", value, "must be positive") for name, value in queuing.items() if value < 0
        )
        hand, queues = queuing["handSize"], queuing["queues"]
        if hand > queues:
            yield invalid(f"{here}.handSize", hand, f"should not be greater than queues ({queues})")
        elif hand > 0 and math.ceil(math.log2(queues) * hand) > 60:
            yield invalid(f"{here}.handSize", hand, "required entropy bits of deckSize and handSize exceed 60")
