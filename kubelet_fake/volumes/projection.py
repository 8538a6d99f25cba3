"""Volumes whose files come from the API: ConfigMaps, Secrets, the downward API and tokens."""

import time
from datetime import UTC, datetime
from typing import NamedTuple

from minik8s.api.objects import Object, name_of, namespace_of, uid_of
from minik8s.api.resources import CONFIG_MAPS, SECRETS, SERVICE_ACCOUNTS, Resource
from minik8s.api.times import parse_timestamp

from ..nodes.hosts import Host
from ..system.files import Files, FileSystem, Mount
from ..system.inodes import Directory, File, Link
from .downward import field_value, resource_value
from .references import Reader, missing
from .storage import MountError

KINDS = ("configMap", "secret", "downwardAPI", "projected")
_RENEW_AFTER = 0.8


class Content(NamedTuple):
    data: bytes
    mode: int


class Token(NamedTuple):
    text: bytes
    renew_at: float


class Projection:
    __slots__ = ("_contents", "_mode", "_sources", "_tokens", "root")

    def __init__(self, kind: str, source: Object) -> None:
        self.root = Directory(mode=0o777, mtime=time.time())
        self._sources: list[Object] = source.get("sources") or [] if kind == "projected" else [{kind: source}]
        self._mode: int = source.get("defaultMode", 0o644)
        self._contents: dict[str, Content] | None = None
        self._tokens: dict[str, Token] = {}

    @property
    def renew_at(self) -> float | None:
        return min((token.renew_at for token in self._tokens.values()), default=None)

    async def update(self, pod: Object, host: Host, reader: Reader, now: float) -> None:
        """Raises MountError or ApiError, and then leaves the files as they were."""
        contents: dict[str, Content] = {}
        for source in self._sources:
            if "configMap" in source:
                contents |= await self._keys(CONFIG_MAPS, source["configMap"], reader)
            elif "secret" in source:
                contents |= await self._keys(SECRETS, source["secret"], reader)
            elif "downwardAPI" in source:
                for item in source["downwardAPI"].get("items", ()):
                    contents[item["path"]] = Content(_downward(pod, item, host), item.get("mode", self._mode))
            elif wanted := source.get("serviceAccountToken"):
                if (path := wanted["path"]) not in self._tokens or self._tokens[path].renew_at <= now:
                    self._tokens[path] = await _request_token(pod, wanted, host, now)
                contents[path] = Content(self._tokens[path].text, self._mode)
        if contents != self._contents:
            self._publish(contents, pod["spec"].get("securityContext", {}).get("fsGroup"), now)

    async def _keys(self, resource: Resource, source: Object, reader: Reader) -> dict[str, Content]:
        name, optional = source.get("name") or source.get("secretName", ""), source.get("optional")
        if (data := await reader.data(resource, name)) is None and not optional:
            raise MountError(missing(resource, name))
        contents, data = {}, data or {}
        for item in source.get("items") or [{"key": key, "path": key} for key in data]:
            if item["key"] in data:
                contents[item["path"]] = Content(data[item["key"]], item.get("mode", self._mode))
            elif not optional:
                what = "secret" if resource is SECRETS else "config"
                whose = "" if resource is SECRETS else "configmap "
                raise MountError(f"{whose}references non-existent {what} key: {item['key']}")
        return contents

    def _publish(self, contents: dict[str, Content], group: int | None, now: float) -> None:
        """As the kubelet does, it writes a new directory and turns the link `..data` to it. All files change at
        once, and one that was mounted with subPath stays as it was.
        """
        version = Directory(mtime=now)
        files = Files(FileSystem({"/": Mount(version)}, lambda: now))
        for path, (data, mode) in contents.items():
            files.make_directories(path.rpartition("/")[0])
            file = files.create(path, File(data, mode=mode))
            if group is not None:
                file.gid, file.mode = group, mode | 0o440
        name = datetime.fromtimestamp(now, UTC).strftime("..%Y_%m_%d_%H_%M_%S.%f")
        links = {"..data": name} | {top: f"..data/{top}" for top in version.names()}
        self.root.entries = {name: version, **{link: Link(target, mtime=now) for link, target in links.items()}}
        self._contents = contents


def _downward(pod: Object, item: Object, host: Host) -> bytes:
    if "fieldRef" in item:
        return field_value(pod, item["fieldRef"]["fieldPath"]).encode()
    return resource_value(pod, item["resourceFieldRef"], host.machine).encode()


async def _request_token(pod: Object, wanted: Object, host: Host, now: float) -> Token:
    spec = {
        "audiences": [wanted["audience"]] if wanted.get("audience") else [],
        "expirationSeconds": wanted.get("expirationSeconds", 3600),
        "boundObjectRef": {"apiVersion": "v1", "kind": "Pod", "name": name_of(pod), "uid": uid_of(pod)},
    }
    account = {"namespace": namespace_of(pod), "name": pod["spec"].get("serviceAccountName") or "default"}
    request = {"apiVersion": "authentication.k8s.io/v1", "kind": "TokenRequest", "metadata": account, "spec": spec}
    status = (await host.client.create(SERVICE_ACCOUNTS, request, "token"))["status"]
    return Token(status["token"].encode(), now + _RENEW_AFTER * (parse_timestamp(status["expirationTimestamp"]) - now))
