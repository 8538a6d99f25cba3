"""Makes the control plane's manifests live: judges them, and orders the real components accordingly."""

import asyncio
import contextlib
import logging
import time
from collections.abc import Callable
from typing import TYPE_CHECKING

from minik8s.api.errors import ApiError
from minik8s.api.objects import Object, key_of, name_of, namespace_of, uid_of
from minik8s.runtime.orders import ALLOWED_FLAGS, Mailbox, Order

from ..nodes.admission import is_mirror
from ..nodes.machine import CONTROL_PLANE
from ..system.files import Files
from . import etcd
from .documents import FaultError, entries, put, to_yaml
from .manifests import ETCD, PROGRAMS, manifest
from .member import CRASH, Member
from .node import Node, klog
from .state import MANIFESTS
from .static_pods import read_manifests, static_pod

if TYPE_CHECKING:
    from .verdicts import Verdict

log = logging.getLogger(__name__)

_POD_NAMES = {f"{name}-{CONTROL_PLANE}" for name in PROGRAMS}
_POLL, _PATIENCE = 0.25, 10


def is_member(pod: Object) -> bool:
    return name_of(pod) in _POD_NAMES and namespace_of(pod) == "kube-system" and is_mirror(pod)


class ControlPlane:
    def __init__(self, node: Node, mailbox: Mailbox) -> None:
        self.node, self._mailbox = node, mailbox
        self.members: dict[str, Member] = {}
        self.on_change: list[Callable[[Node], None]] = []
        self.etcd_urls = PROGRAMS[ETCD].flags["listen-client-urls"]
        """Where it listens; nowhere while it is down."""
        self._alarm, self._choices = asyncio.Event(), mailbox.choices()
        self._data_folder = ""
        self._damage: dict[str, str] = {}
        """By the member in a data directory, why its database cannot be opened."""
        self._awaits_verdict = self._is_suspended = False
        node.fleet.on_change.append(self._node_changed)

    def furnish(self, files: Files) -> None:
        self.node.state.given_flags = {name: self._given(name) for name in PROGRAMS}
        for name, flags in self.node.state.given_flags.items():
            put(files, f"{MANIFESTS}/{name}.yaml", to_yaml(manifest(name, flags)), 0o600)
        etcd.write_member(files, self.node.state.etcd_folder, self.node.state.etcd_member, b"")
        self.node.save()

    def restart(self, member: Member) -> None:
        member.restarts, member.started = member.restarts + 1, self.node.clock.now()
        self._announce()

    def suspend(self) -> bool:
        """Lets the API server run until the node's files next change, so that a snapshot can be saved or restored.

        Returns whether it was being kept down.
        """
        orders = self._mailbox.orders()
        self._is_suspended, was_down = True, orders.pop("apiserver", None) is not None
        self._mailbox.give_orders(orders)
        return was_down

    async def take_effect(self) -> None:
        """Waits until the components do as they were told, so that whoever edited a manifest can rely on it."""
        deadline = time.monotonic() + _PATIENCE
        while time.monotonic() < deadline:
            is_restoring = self._has_new_data() and "apiserver" not in self._mailbox.orders()
            if self._mailbox.is_obeyed() and not is_restoring:
                return
            await asyncio.sleep(_POLL / 10)

    async def run(self) -> None:
        self.reconcile()
        while True:
            is_pending = await self._follow_data_folder() or self._awaits_verdict
            waits = [_POLL] if is_pending else []
            for member in self.members.values():
                if member.backoff:
                    waits.append(seconds := self.node.clock.remaining(member.started, member.backoff))
                    if seconds <= 0:
                        self.restart(member)
            with contextlib.suppress(TimeoutError):
                async with asyncio.timeout(min(waits, default=None)):
                    await self._alarm.wait()
            self._alarm.clear()
            if self._awaits_verdict:
                self.reconcile()

    def reconcile(self) -> None:
        """While the kubelet is down, the containers stay as they are."""
        self._choices, node = self._mailbox.choices(), self.node
        try:
            if not node.has_files:
                for name in PROGRAMS:
                    self._observe(name, manifest(name, self._given(name)), PROGRAMS[name].flags)
                self._mailbox.give_orders({})
            elif (node.runs_pods or not self.members) and not self._is_suspended:
                orders = self._judge_all()
                if node.runs_pods:
                    self._mailbox.give_orders(orders)
        except (OSError, ValueError) as error:
            log.warning("cannot act on the control plane's manifests: %s", error)
        self._alarm.set()
        self._announce()

    def _announce(self) -> None:
        for callback in self.on_change:
            callback(self.node)

    def _node_changed(self, node: Node) -> None:
        if node is self.node:
            self._is_suspended = False
            self.reconcile()

    def _given(self, name: str) -> dict[str, str]:
        return self._choices.flags.get(name.removeprefix("kube-"), {})

    def _judge_all(self) -> dict[str, Order]:
        from .verdicts import Verdict, judge

        node, orders = self.node, {}
        found: dict[str, tuple[str, Object]] = {}
        for path, document in read_manifests(node).items():
            if is_member(static_pod(document, node.name)):
                found.setdefault(name_of(document), (path, document))
        storage: Verdict | None = None
        self._awaits_verdict = False
        for name in PROGRAMS:
            component = name.removeprefix("kube-")
            if name not in found:
                self.members.pop(name, None)
                orders[component] = Order(f"it has no valid manifest in {node.state.static_pod_path or 'any folder'}")
                continue
            document = self._with_given_flags(name, *found[name])
            verdict = judge(name, document, node.files, node.host.machine, storage)
            if name == ETCD:
                if verdict.data_folder and (why := self._damage.get(etcd.member_in(node.files, verdict.data_folder))):
                    verdict = Verdict({}, CRASH, why)
                storage = verdict
            order = orders[component] = self._order(name, verdict)
            if order.flags and (refusal := self._mailbox.verdict(component, order)) != "":
                self._awaits_verdict |= refusal is None and component not in self._choices.stopped
                verdict = Verdict({}, CRASH, refusal) if refusal else verdict
            self._observe(name, document, verdict.flags, verdict.reason, verdict.message)
        self.etcd_urls = storage.flags.get("listen-client-urls", "") if storage else ""
        self._data_folder = storage.data_folder if storage else ""
        return orders

    def _order(self, name: str, verdict: "Verdict") -> Order:
        if verdict.reason:
            return Order(f"its pod has {verdict.reason}")
        usual = PROGRAMS[name].flags | self.node.state.given_flags.get(name, {})
        allowed = ALLOWED_FLAGS.get(name.removeprefix("kube-"), ())
        return Order(flags={f: verdict.flags.get(f) for f in allowed if verdict.flags.get(f) != usual.get(f)})

    def _with_given_flags(self, name: str, path: str, document: Object) -> Object:
        """Writes into the manifest what `minik8s up` has changed since it was last looked at."""
        given, container = self.node.state.given_flags, entries(document, "spec", "containers")[0]
        old, new = (PROGRAMS[name].flags | flags for flags in (given.get(name, {}), self._given(name)))
        if old != new and isinstance(container.get("command"), list):
            change = Order(flags={flag: new.get(flag) for flag in old | new if old.get(flag) != new.get(flag)})
            container["command"] = change.applied_to(list(map(str, container["command"])))
            put(self.node.files, path, to_yaml(document), 0o600)
            given[name] = self._given(name)
            self.node.save()
        return document

    def _observe(self, name: str, document: Object, flags: dict[str, str], reason: str = "", message: str = "") -> None:
        node, pod, component = self.node, static_pod(document, self.node.name), name.removeprefix("kube-")
        if not reason and component in self._choices.stopped:
            reason, message = "Stopped", f"it was stopped. To start it: minik8s start {component}"
        member = self.members.get(name)
        if not member or uid_of(member.pod) != uid_of(pod):
            member = self.members[name] = Member(name, pod, node.clock.now())
        elif (member.reason, member.message) == (reason, message):
            return
        else:
            self.restart(member)
        member.flags, member.reason, member.message = flags, reason, message
        member.printed = tuple(klog(*line, member.started) for line in _printed(name, flags, reason, message))
        if reason and reason != "Stopped":
            why = f'pod_workers.go] "Error syncing pod" pod="{key_of(pod)}" err="{reason}: {message}"'
            node.complain(name, why)

    def _has_new_data(self) -> str:
        """The member in etcd's data directory, unless the cluster's objects are known to be from there."""
        node, folder = self.node, self._data_folder
        member = etcd.member_in(node.files, folder) if folder and node.runs_pods else ""
        return "" if (member, folder) == (node.state.etcd_member, node.state.etcd_folder) else member

    async def _follow_data_folder(self) -> bool:
        """Whether it has yet to, for want of the API server or of the admin's rights."""
        if member := self._has_new_data():
            try:
                await etcd.switch_to(self.node, self._data_folder)
            except ApiError as error:
                if error.code == 403:
                    self.node.complain("etcd-data", f'etcd.go] "Cannot switch the data directory" err="{error}"')
                return True
            except FaultError as error:
                self._damage = {member: f"failed to open the database: {error}"}
                self.reconcile()
        return False


def _printed(name: str, flags: dict[str, str], reason: str, message: str) -> list[tuple[str, str]]:
    component = name.removeprefix("kube-")
    if reason:
        return [("E", f'run.go] "command failed" err="{message}"')] if reason == CRASH else []
    usual, allowed = PROGRAMS[name].flags, ALLOWED_FLAGS.get(component, ())
    idle = (flag for flag, value in flags.items() if usual.get(flag) != value and flag not in (*allowed, "data-dir"))
    real = "its objects are kept by the API server" if name == ETCD else f"its own log is `minik8s logs {component}`"
    return [
        ("I", f'server.go] "Starting {name}"'),
        *(("W", f"server.go] minik8s accepts --{flag}, and does not act on it") for flag in idle),
        ("I", f"server.go] This pod stands for a part of minik8s: {real}"),
    ]
