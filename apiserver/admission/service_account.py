"""ServiceAccount: every pod runs as an account that exists, and gets its token and its pull secrets."""

from collections.abc import Iterator

from minik8s.api.objects import Key, Object, annotations_of, clone, dig, name_of, random_suffix
from minik8s.api.pods import MIRROR
from minik8s.api.resources import SERVICE_ACCOUNTS

from .chain import Attempt, Plugin
from .refusal import refusal

TOKEN_PATH, VOLUME_PREFIX = "/var/run/secrets/kubernetes.io/serviceaccount", "kube-api-access-"
PROJECTED_TOKEN_SECONDS = 3607
ENFORCE_MOUNTABLE_SECRETS = "kubernetes.io/enforce-mountable-secrets"
_NAMESPACE_FILE = {"path": "namespace", "fieldRef": {"apiVersion": "v1", "fieldPath": "metadata.namespace"}}
TOKEN_VOLUME: Object = {
    "sources": [
        {"serviceAccountToken": {"expirationSeconds": PROJECTED_TOKEN_SECONDS, "path": "token"}},
        {"configMap": {"name": "kube-root-ca.crt", "items": [{"key": "ca.crt", "path": "ca.crt"}]}},
        {"downwardAPI": {"items": [_NAMESPACE_FILE]}},
    ],
    "defaultMode": 0o644,
}
"""Nearly every pod has this projection, so validation knows it by sight."""
_SECRET_FIELDS = {"secret", "secretName", "secretRef", "nodePublishSecretRef"}
_CONTAINER_LISTS = {
    "initContainers": "init container",
    "containers": "container",
    "ephemeralContainers": "ephemeral container",
}


class ServiceAccount(Plugin):
    resources = ("pods",)

    def admit(self, attempt: Attempt) -> None:
        spec = attempt.obj["spec"]
        if MIRROR in annotations_of(attempt.obj):
            # A kubelet writes mirror pods, and must not gain credentials through them.
            if why := next(_mirror_objections(spec), None):
                raise refusal(attempt, why)
            return
        spec["serviceAccount"] = spec.setdefault("serviceAccountName", "default")
        key = Key(attempt.call.namespace, spec["serviceAccountName"])
        if (account := attempt.call.registry.view(SERVICE_ACCOUNTS, key)) is None:
            raise refusal(attempt, f'error looking up service account {key}: serviceaccount "{key.name}" not found')
        if spec.get("automountServiceAccountToken", account.get("automountServiceAccountToken", True)):
            _mount_token(spec)
        if "imagePullSecrets" in account and "imagePullSecrets" not in spec:
            spec["imagePullSecrets"] = [dict(secret) for secret in account["imagePullSecrets"]]
        if why := _unlisted_secret(spec, account):
            raise refusal(attempt, why)


class ServiceAccountForDebugging(Plugin):
    """A container that is added later may use no more secrets than the others."""

    resources = ("pods/ephemeralcontainers",)
    operations = ("UPDATE",)

    def validate(self, attempt: Attempt) -> None:
        spec = attempt.obj["spec"]
        key = Key(attempt.call.namespace, spec.get("serviceAccountName", ""))
        account = attempt.call.registry.view(SERVICE_ACCOUNTS, key)
        if account and (why := _unlisted_secret({"ephemeralContainers": spec.get("ephemeralContainers")}, account)):
            raise refusal(attempt, why)


def _mount_token(spec: Object) -> None:
    existing = next((v["name"] for v in spec.get("volumes", ()) if v["name"].startswith(VOLUME_PREFIX)), None)
    name, is_needed = existing or VOLUME_PREFIX + random_suffix(), False
    for container in (*spec.get("initContainers", ()), *(spec["containers"] or ())):
        mounts = container.setdefault("volumeMounts", [])
        if all(mount["mountPath"] != TOKEN_PATH for mount in mounts):
            mounts.append({"name": name, "readOnly": True, "mountPath": TOKEN_PATH})
            is_needed = True
    if is_needed and not existing:
        spec.setdefault("volumes", []).append({"name": name, "projected": clone(TOKEN_VOLUME)})


def _secret_uses(spec: Object) -> Iterator[tuple[str, str]]:
    """Each secret in a volume or an environment, with the words for how it is used."""
    for volume in spec.get("volumes", ()):
        if "secret" in volume:
            yield "volume with", volume["secret"].get("secretName", "")
    for field, noun in _CONTAINER_LISTS.items():
        for container in spec.get(field) or ():
            holder = f"{noun} {container['name']} with"
            for variable in container.get("env", ()):
                if (reference := dig(variable, "valueFrom", "secretKeyRef")) is not None:
                    yield f"{holder} envVar {variable['name']} referencing", reference.get("name", "")
            for source in container.get("envFrom", ()):
                if "secretRef" in source:
                    yield f"{holder} envFrom referencing", source["secretRef"].get("name", "")


def _unlisted_secret(spec: Object, account: Object) -> str | None:
    """An account may confine its pods to the secrets that it lists."""
    if annotations_of(account).get(ENFORCE_MOUNTABLE_SECRETS, "").lower() not in ("1", "t", "true"):
        return None
    because = f"is not allowed because service account {name_of(account)} does not reference that"
    mountable = {secret.get("name", "") for secret in account.get("secrets", ())}
    for use, name in _secret_uses(spec):
        if name not in mountable:
            return f'{use} secret.secretName="{name}" {because} secret'
    pullable = {secret.get("name") for secret in account.get("imagePullSecrets", ())}
    for index, secret in enumerate(spec.get("imagePullSecrets", ())):
        if secret.get("name") not in pullable:
            return f'imagePullSecrets[{index}].name="{secret.get("name", "")}" {because} imagePullSecret'
    return None


def _mirror_objections(spec: Object) -> Iterator[str]:
    projected = [s for volume in spec.get("volumes", ()) for s in dig(volume, "projected", "sources", default=())]
    if "serviceAccountName" in spec:
        yield "a mirror pod may not reference service accounts"
    drivers = [source for volume in spec.get("volumes", ()) for name, source in volume.items() if name != "name"]
    in_volumes = any(source.keys() & _SECRET_FIELDS for source in (*drivers, *projected))
    if in_volumes or "imagePullSecrets" in spec or any(_secret_uses(spec)):
        yield "a mirror pod may not reference secrets"
    if any("serviceAccountToken" in source for source in projected):
        yield "a mirror pod may not use ServiceAccountToken volume projections"
