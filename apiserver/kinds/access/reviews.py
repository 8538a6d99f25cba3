"""Questions about identity and permission. Each is a create that stores nothing, and answers in its status."""

from minik8s.api.errors import bad_request
from minik8s.api.objects import Object
from minik8s.api.tokens import TokenError

from ...auth.authentication import identify_token
from ...auth.authorization import decide
from ...auth.quoting import aggregate
from ...auth.rbac import rbac_of
from ...auth.rules import Access
from ...auth.user import User
from ...registry import writes
from ...registry.call import Call
from ...registry.invalid import Errors, invalid, refuse_if_invalid, required
from ...registry.strategy import VirtualStrategy
from ..rules import each, needs, validate_label_selector

AUTHENTICATION, AUTHORIZATION = "authentication.k8s.io", "authorization.k8s.io"
_FOR_RESOURCES, _FOR_PATHS = "resourceAttributes", "nonResourceAttributes"


class TokenReview(VirtualStrategy):
    serves = (AUTHENTICATION, "v1", "tokenreviews")

    def respond(self, call: Call, obj: Object) -> Object:
        if "token" not in (spec := obj["spec"]):
            raise bad_request("token is required for TokenReview in authentication")
        writes.track(call, obj, None)
        try:
            user, audiences = identify_token(call.registry, spec["token"], spec.get("audiences", ()))
        except TokenError as error:
            return obj | {"status": {"user": {}, "error": aggregate(["invalid bearer token", str(error)])}}
        return obj | {"status": {"authenticated": True, "user": user.info(), "audiences": audiences}}


class SelfSubjectReview(VirtualStrategy):
    """`kubectl auth whoami`."""

    serves = (AUTHENTICATION, "v1", "selfsubjectreviews")

    def respond(self, call: Call, obj: Object) -> Object:
        return {"metadata": {"creationTimestamp": call.registry.timestamp()}, "status": {"userInfo": call.user.info()}}


class SelfSubjectAccessReview(VirtualStrategy):
    """`kubectl auth can-i`."""

    serves = (AUTHORIZATION, "v1", "selfsubjectaccessreviews")

    def respond(self, call: Call, obj: Object) -> Object:
        refuse_if_invalid(AUTHORIZATION, "", "", self.errors(obj))
        writes.track(call, obj, None)
        allowed, reason = decide(call.registry, self.subject(call, obj["spec"]), _access(obj["spec"]))
        return obj | {"status": {"allowed": allowed} | ({"reason": reason} if reason else {})}

    def subject(self, call: Call, spec: Object) -> User:
        return call.user

    def errors(self, review: Object) -> Errors:
        spec = review["spec"]
        if _FOR_RESOURCES in spec and _FOR_PATHS in spec:
            shown = {"Path": spec[_FOR_PATHS].get("path", ""), "Verb": spec[_FOR_PATHS].get("verb", "")}
            yield invalid(f"spec.{_FOR_PATHS}", shown, f"cannot be specified in combination with {_FOR_RESOURCES}")
        elif _FOR_RESOURCES not in spec and _FOR_PATHS not in spec:
            yield invalid(
                f"spec.{_FOR_RESOURCES}", None, f"exactly one of {_FOR_PATHS} or {_FOR_RESOURCES} must be specified"
            )
        for name in ("fieldSelector", "labelSelector"):
            if (selector := spec.get(_FOR_RESOURCES, {}).get(name)) is not None:
                yield from _selector_errors(selector, f"spec.{_FOR_RESOURCES}.{name}", name)
        if review["metadata"].keys() - {"managedFields", "namespace"}:
            exception = " except for namespace" if "namespace" in review["metadata"] else ""
            yield invalid("metadata", review["metadata"], f"must be empty{exception}")


class SubjectAccessReview(SelfSubjectAccessReview):
    serves = (AUTHORIZATION, "v1", "subjectaccessreviews")

    def subject(self, call: Call, spec: Object) -> User:
        return User(spec.get("user", ""), tuple(spec.get("groups", ())))

    def errors(self, review: Object) -> Errors:
        yield from super().errors(review)
        if not review["spec"].keys() & {"user", "groups"}:
            yield invalid("spec.user", "", "at least one of user or group must be specified")


class LocalSubjectAccessReview(SubjectAccessReview):
    """Confined to one namespace, so that a namespace's admin may ask it."""

    serves = (AUTHORIZATION, "v1", "localsubjectaccessreviews")

    def errors(self, review: Object) -> Errors:
        yield from super().errors(review)
        spec, own = review["spec"], review["metadata"]["namespace"]
        if _FOR_RESOURCES in spec and (asked := spec[_FOR_RESOURCES].get("namespace", "")) != own:
            yield invalid(f"spec.{_FOR_RESOURCES}.namespace", asked, "must match metadata.namespace")
        if _FOR_PATHS in spec:
            yield invalid(f"spec.{_FOR_PATHS}", spec[_FOR_PATHS], "disallowed on this kind of request")


class SelfSubjectRulesReview(VirtualStrategy):
    """`kubectl auth can-i --list`."""

    serves = (AUTHORIZATION, "v1", "selfsubjectrulesreviews")

    def respond(self, call: Call, obj: Object) -> Object:
        if "namespace" not in obj["spec"]:
            raise bad_request("no namespace on request")
        held = rbac_of(call.registry).holdings(call.user, obj["spec"]["namespace"])
        status: Object = {
            "resourceRules": [rule for rule, _ in held.rules if "resources" in rule],
            "nonResourceRules": [rule for rule, _ in held.rules if "nonResourceURLs" in rule],
            "incomplete": False,
        }
        if held.errors:
            status["evaluationError"] = aggregate(held.errors)
        return {"metadata": {}, "spec": {}, "status": status}


def _access(spec: Object) -> Access:
    if _FOR_PATHS in spec:
        return Access(spec[_FOR_PATHS].get("verb", ""), path=spec[_FOR_PATHS].get("path", ""))
    return Access(*(spec[_FOR_RESOURCES].get(field, "") for field in Access._fields if field != "path"))


def _selector_errors(selector: Object, path: str, kind: str) -> Errors:
    """RBAC takes no notice of selectors, so only their form is checked."""
    if not selector:
        yield required(f"{path}.requirements", f"when {path} is specified, requirements or rawSelector is required")
    elif len(selector) > 1:
        yield invalid(
            f"{path}.rawSelector", selector["rawSelector"], "may not specified at the same time as requirements"
        )
    for here, requirement in each(selector, "requirements", path):
        if kind == "fieldSelector":  # which may have any key and values
            yield from needs(requirement, here, "key")
            requirement = requirement | {"key": "any", "values": ["any"] if "values" in requirement else []}
        for error in validate_label_selector({"matchExpressions": [requirement]}, ""):
            if not error.field.endswith(".operator"):  # a newer client may know more operators
                yield error._replace(field=here + error.field.partition("]")[2])
