"""NamespaceLifecycle: nothing is created in a namespace that is missing or being deleted."""

from minik8s.api.errors import ApiError, forbidden, not_found
from minik8s.api.objects import Key, is_deleting
from minik8s.api.resources import NAMESPACES

from .chain import Attempt, Plugin
from .refusal import refusal

IMMORTAL = ("default", "kube-system", "kube-public")


class NamespaceLifecycle(Plugin):
    operations = ("CREATE", "DELETE")

    def admit(self, attempt: Attempt) -> None:
        call = attempt.call
        if attempt.operation == "DELETE":
            if call.resource == NAMESPACES and call.name in IMMORTAL:
                raise forbidden(NAMESPACES, call.name, "this namespace may not be deleted")
        elif call.namespace and call.resource.plural != "localsubjectaccessreviews":
            if (namespace := call.registry.view(NAMESPACES, Key("", call.namespace))) is None:
                raise not_found(NAMESPACES, call.namespace)
            if is_deleting(namespace):
                raise _terminating(attempt)


def _terminating(attempt: Attempt) -> ApiError:
    namespace = attempt.call.namespace
    why = f"unable to create new content in namespace {namespace} because it is being terminated"
    error = refusal(attempt, why)
    message = f"namespace {namespace} is being terminated"
    cause = {"reason": "NamespaceTerminating", "message": message, "field": "metadata.namespace"}
    error.details = (error.details or {}) | {"causes": [cause]}
    return error
