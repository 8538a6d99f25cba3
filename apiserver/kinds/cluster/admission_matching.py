"""Which requests a webhook or an admission policy applies to."""

from minik8s.api.names import path_segment, qualified_name
from minik8s.api.objects import Object

from ...registry.invalid import Errors, invalid, required
from ...registry.metadata import follows
from ...schema.defaults import default_values
from ..rules import at_most, distinct, each, must_follow, needs, one_of, validate_label_selector

MATCH_DEFAULTS: Object = {"matchPolicy": "Equivalent", "namespaceSelector": {}, "objectSelector": {}}
FAILURE_POLICIES = ("Fail", "Ignore")
_OPERATIONS = ("*", "CONNECT", "CREATE", "DELETE", "UPDATE")

default_values("admissionregistration.v1.RuleWithOperations", scope="*")
default_values("admissionregistration.v1.NamedRuleWithOperations", scope="*")
default_values("admissionregistration.v1.MatchResources", **MATCH_DEFAULTS)


def validate_matching(matching: Object, path: str, *rule_lists: str) -> Errors:
    yield from one_of(f"{path}.matchPolicy", matching["matchPolicy"], ("Equivalent", "Exact"))
    for name in ("namespaceSelector", "objectSelector"):
        yield from validate_label_selector(matching[name], f"{path}.{name}")
    for name in rule_lists:
        for here, rule in each(matching, name, path):
            yield from _rule_errors(rule, here)


def _rule_errors(rule: Object, path: str) -> Errors:
    yield from needs(rule, path, "operations", "apiGroups", "apiVersions", "resources")
    for name, what in (("operations", "operations"), ("apiGroups", "API groups"), ("apiVersions", "API versions")):
        if len(values := rule.get(name, ())) > 1 and "*" in values:
            yield invalid(f"{path}.{name}", values, f"if '*' is present, must not specify other {what}")
    for here, operation in each(rule, "operations", path):
        yield from one_of(here, operation, _OPERATIONS)
    for name in ("apiVersions", "resources"):
        yield from (required(here) for here, value in each(rule, name, path) if not value)
    yield from _resource_errors(rule.get("resources", []), f"{path}.resources")
    yield from one_of(f"{path}.scope", rule["scope"], ("*", "Cluster", "Namespaced"))
    yield from distinct(each(rule, "resourceNames", path))
    for here, name in each(rule, "resourceNames", path):
        yield from follows(path_segment, here, name)


def _resource_errors(resources: list[str], path: str) -> Errors:
    """No entry may be covered by a wildcard before it."""
    seen = set()
    for index, entry in enumerate(resources):
        resource, slash, subresource = entry.partition("/")
        for wildcard in (f"{resource}/*", f"*/{subresource}") if slash else ():
            if wildcard in seen:
                yield invalid(f"{path}[{index}]", entry, f"if '{wildcard}' is present, must not specify {entry}")
        seen.add(entry)
    if "*/*" in seen and len(resources) > 1:
        yield invalid(path, resources, "if '*/*' is present, must not specify other resources")
    # The real server looks only at the last entry that has no subresource.
    if "*" in seen and [entry for entry in resources if entry and "/" not in entry][-1] != "*":
        yield invalid(path, resources, "if '*' is present, must not specify other resources without subresources")


def validate_match_conditions(parent: Object, path: str) -> Errors:
    conditions = list(each(parent, "matchConditions", path))
    yield from at_most(f"{path}.matchConditions", conditions, 64)
    yield from distinct((f"{here}.name", condition["name"]) for here, condition in conditions if condition["name"])
    for here, condition in conditions:
        yield from needs_expression(f"{here}.expression", condition["expression"])
        yield from must_follow(qualified_name, f"{here}.name", condition["name"])


def needs_expression(path: str, expression: str) -> Errors:
    """Expressions are stored and never run, so they are not compiled either."""
    if not expression.strip():
        yield required(path, "expression is not specified")
