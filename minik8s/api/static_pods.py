"""A static pod must run without the API server, so it may name nothing that is stored there."""

from collections.abc import Iterator

from .objects import Object

_RESOURCES_BY_FIELD = {
    **dict.fromkeys(("configMap", "configMapKeyRef", "configMapRef"), "configmaps"),
    **dict.fromkeys(("imagePullSecrets", "secret", "secretKeyRef", "secretRef"), "secrets"),
    **dict.fromkeys(("ephemeral", "persistentVolumeClaim"), "persistentvolumeclaims"),
    "clusterTrustBundle": "clustertrustbundles",
    "csi": "csidrivers",
    "podCertificate": "podcertificates",
    "resourceClaims": "resourceclaims",
    "serviceAccountToken": "serviceaccounts",
}


def referenced_resource(spec: Object) -> str | None:
    """One of the resources of which the pod names an object. The spec need not be valid."""
    if spec.get("serviceAccountName") or spec.get("serviceAccount"):
        return "serviceaccounts"
    return next(_references(spec), None)


def _references(value: object) -> Iterator[str]:
    if isinstance(value, list):
        for item in value:
            yield from _references(item)
    elif isinstance(value, dict):
        for field, item in value.items():
            # A string under such a name is the user's own, as in a node selector.
            if field in _RESOURCES_BY_FIELD and item and not isinstance(item, str):
                yield _RESOURCES_BY_FIELD[field]
            yield from _references(item)
