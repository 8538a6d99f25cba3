"""kubeadm token. A token is a Secret in kube-system, which the API server really accepts."""

import base64
import contextlib
import re
import secrets
import string

from minik8s.api.resources import SECRETS
from minik8s.api.tables import table
from minik8s.api.times import parse_duration, parse_timestamp, timestamp

from ....machines.certificates import authority_hash
from ....machines.documents import FaultError
from ....machines.kubeconfigs import ENDPOINT
from ....machines.node import Node
from ....pods.instance import readable
from ...command import Command
from .preflight import reach_cluster

_TYPE, _NAMESPACE = "bootstrap.kubernetes.io/token", "kube-system"
_FORM = re.compile(r"[a-z0-9]{6}\.[a-z0-9]{16}")


async def token(run: Command, node: Node, verb: str, names: list[str]) -> None:
    if verb == "generate":
        return await run.write(f"{_random()}\n")
    await reach_cluster(node)
    if verb == "create":
        return await _create(run, node, names[0] if names else _random())
    if verb == "list":
        rows = (_row(text, data, node.clock.now()) for text, data in (await tokens_of(node)).items())
        return await run.write(table([["TOKEN", "TTL", "EXPIRES", "USAGES", "DESCRIPTION", "EXTRA GROUPS"], *rows]))
    if verb != "delete" or not names or not all(re.fullmatch(r"[a-z0-9]{6}(\.[a-z0-9]{16})?", n) for n in names):
        raise FaultError("use token create, list, generate, or delete with a token or its ID")
    for name in names:
        await node.request_as_admin("DELETE", SECRETS.path(_NAMESPACE, f"bootstrap-token-{name[:6]}"))
        await run.write(f'bootstrap token "{name[:6]}" deleted\n')
    return None


async def tokens_of(node: Node) -> dict[str, dict[str, str]]:
    """The fields of each that has not expired."""
    found, now = {}, timestamp(node.clock.now())
    for secret in (await node.host.client.list_all(SECRETS, _NAMESPACE, fieldSelector=f"type={_TYPE}"))[0]:
        data = {key: base64.b64decode(value).decode(errors="replace") for key, value in secret.get("data", {}).items()}
        if data.get("expiration", now) >= now:
            found[f"{data.get('token-id')}.{data.get('token-secret')}"] = data
    return found


async def _create(run: Command, node: Node, text: str) -> None:
    if not _FORM.fullmatch(text):
        raise FaultError(f'the bootstrap token "{text}" was not of the form "{_FORM.pattern}"')
    try:
        lifetime = parse_duration(run.get("ttl", "24h"))
    except ValueError as error:
        raise FaultError(f"--ttl: {error}") from error
    data = {"token-id": text[:6], "token-secret": text[7:]}
    data |= {f"usage-bootstrap-{usage}": "true" for usage in ("authentication", "signing")}
    data["auth-extra-groups"] = "system:bootstrappers:kubeadm:default-node-token"
    data |= {"expiration": timestamp(node.clock.now() + lifetime)} if lifetime else {}
    data |= {"description": readable(run.get("description"))} if "description" in run else {}
    metadata = {"name": f"bootstrap-token-{text[:6]}", "namespace": _NAMESPACE}
    secret = {"metadata": metadata, "type": _TYPE, "stringData": data}
    await node.request_as_admin("POST", SECRETS.path(_NAMESPACE), secret)
    joining = f"kubeadm join {ENDPOINT} --token {text} --discovery-token-ca-cert-hash {authority_hash()}"
    await run.write(f"{joining if 'print-join-command' in run else text}\n")


def _row(text: str, data: dict[str, str], now: float) -> list[str]:
    left, prefix = "<forever>", "usage-bootstrap-"
    if "expiration" in data:
        with contextlib.suppress(ValueError):
            minutes = int(parse_timestamp(data["expiration"]) - now) // 60
            left = f"{minutes // 1440}d" if minutes >= 1440 else f"{minutes // 60}h" if minutes >= 60 else f"{minutes}m"
    usages = ",".join(sorted(name.removeprefix(prefix) for name in data if name.startswith(prefix))) or "<none>"
    notes = (data.get(field, "<none>") for field in ("description", "auth-extra-groups"))
    return [text, left, data.get("expiration", "<never>"), usages, *notes]


def _random() -> str:
    alphabet = string.ascii_lowercase + string.digits
    return ".".join("".join(secrets.choice(alphabet) for _ in range(size)) for size in (6, 16))
