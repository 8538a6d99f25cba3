"""Approves a kubelet's request for a client certificate, if RBAC says that the requester may have one."""

from typing import NamedTuple

from minik8s.api.objects import Key, Object, key_of
from minik8s.api.resources import CERTIFICATE_SIGNING_REQUESTS, CLUSTER_ROLE_BINDINGS, Resource
from minik8s.api.times import parse_timestamp
from minik8s.runtime.actions import Plan, Requeue, Update

from ..base import ManagedController
from .signers import KUBELET_CLIENT, Request, is_undecided, objection, read_request, with_verdict

ACCESS_REVIEWS = Resource("authorization.k8s.io", "v1", "subjectaccessreviews", "SubjectAccessReview", namespaced=False)
SHORTEST_RETRY, LONGEST_RETRY = 0.2, 1000


class Ground(NamedTuple):
    """A subresource that the requester must be allowed to create, and what the approval then says."""

    subresource: str
    message: str


RENEWAL = Ground("selfnodeclient", "Auto approving self kubelet client certificate after SubjectAccessReview.")
JOINING = Ground("nodeclient", "Auto approving kubelet client certificate after SubjectAccessReview.")


def _is_open(csr: Object) -> bool:
    return csr["spec"]["signerName"] == KUBELET_CLIENT and is_undecided(csr) and "certificate" not in csr["status"]


class CsrApprover(ManagedController):
    name = "certificatesigningrequest-approving-controller"
    aliases = ("csrapproving",)
    resource = CERTIFICATE_SIGNING_REQUESTS

    def set_up(self) -> None:
        self.watch(CLUSTER_ROLE_BINDINGS, self._open_requests)

    def _open_requests(self, binding: Object) -> list[Key]:
        return [key_of(csr) for csr in self.objects.all() if _is_open(csr)]

    async def reconcile(self, csr: Object) -> Plan:
        if not _is_open(csr) or not (grounds := grounds_for(read_request(csr), csr["spec"].get("username", ""))):
            return []
        for ground in grounds:
            if await self._is_allowed(csr, ground):
                approved = with_verdict(csr, "Approved", "AutoApproved", ground.message, self.clock.now())
                return [Update(self.resource, approved, "approval")]
        # The permission may yet come. Waiting as long as the request is old doubles the pause each time.
        age = self.clock.now() - parse_timestamp(csr["metadata"]["creationTimestamp"])
        return [Requeue(min(max(age, SHORTEST_RETRY), LONGEST_RETRY))]

    async def _is_allowed(self, csr: Object, ground: Ground) -> bool:
        spec, what = csr["spec"], {"group": self.resource.group, "version": "*", "resource": self.resource.plural}
        who = {"user": spec.get("username")} | {field: spec.get(field) for field in ("uid", "groups", "extra")}
        question = who | {"resourceAttributes": what | {"verb": "create", "subresource": ground.subresource}}
        review = await self.client.create(ACCESS_REVIEWS, {"metadata": {}, "spec": question})
        return bool(review["status"]["allowed"])


def grounds_for(request: Request, requester: str) -> list[Ground]:
    if objection(KUBELET_CLIENT, request):
        return []
    return [RENEWAL, JOINING] if requester == request.common_name else [JOINING]
