"""APIService: which server answers for a group and version."""

from minik8s.api.conditions import conditions_of, find_condition
from minik8s.api.names import dns_1035_label, dns_subdomain, path_segment
from minik8s.api.objects import Object

from ...registry.call import Call
from ...registry.columns import AGE, NAME, Column
from ...registry.invalid import Errors, invalid, required
from ...registry.metadata import follows
from ...registry.strategy import Strategy
from ...schema.defaults import default_values
from ..rules import each, if_set, needs, one_of
from .webhooks import validate_service_port

default_values("apiregistration.v1.ServiceReference", port=443)


def _service(api_service: Object) -> str:
    service = api_service["spec"].get("service")
    return f"{service['namespace']}/{service['name']}" if service else "Local"


def _available(api_service: Object) -> str:
    if (condition := find_condition(conditions_of(api_service), "Available")) is None:
        return "Unknown"
    explained = condition["status"] != "True" and "reason" in condition
    return f"{condition['status']} ({condition['reason']})" if explained else str(condition["status"])


class APIServiceStrategy(Strategy):
    serves = ("apiregistration.k8s.io", "v1", "apiservices")
    name_rule = staticmethod(path_segment)
    update_needs_version = True
    columns = (NAME, Column("Service", _service), Column("Available", _available), AGE)

    def prepare_create(self, call: Call, obj: Object) -> None:
        if "service" not in obj["spec"]:
            condition = {"type": "Available", "status": "True", "lastTransitionTime": call.registry.timestamp()}
            condition |= {"reason": "Local", "message": "Local APIServices are always available"}
            obj["status"] = {"conditions": [condition]}

    def validate(self, obj: Object) -> Errors:
        spec, name = obj["spec"], obj["metadata"].get("name")
        version, group = spec.get("version", ""), spec.get("group", "")
        if name and name != f"{version}.{group}":
            yield invalid("metadata.name", name, f'must be `spec.version+"."+spec.group`: "{version}.{group}"')
        if not group and version != "v1":
            yield required("spec.group", "only v1 may have an empty group and it better be legacy kube")
        yield from if_set(dns_subdomain, "spec.group", group or None)
        yield from follows(dns_1035_label, "spec.version", version)
        for field, limit in (("groupPriorityMinimum", 20000), ("versionPriority", 1000)):
            if not 0 < spec[field] <= limit:
                yield invalid(f"spec.{field}", spec[field], f"must be positive and less than {limit}")
        yield from _connection_errors(spec)

    def validate_status(self, obj: Object, old: Object) -> Errors:
        for path, condition in each(obj["status"], "conditions", "status"):
            yield from one_of(f"{path}.status", condition["status"], ("True", "False", "Unknown"))


def _connection_errors(spec: Object) -> Errors:
    if (service := spec.get("service")) is None:
        if "caBundle" in spec:
            yield invalid("spec.caBundle", spec["caBundle"], "local APIs may not have a caBundle")
        if "insecureSkipTLSVerify" in spec:
            yield invalid("spec.insecureSkipTLSVerify", True, "local APIs may not have insecureSkipTLSVerify")
        return
    yield from needs(service, "spec.service", "namespace", "name")
    yield from validate_service_port(service, "spec.service")
    if "insecureSkipTLSVerify" in spec and "caBundle" in spec:
        yield invalid("spec.insecureSkipTLSVerify", True, "may not be true if caBundle is present")
