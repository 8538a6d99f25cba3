"""The two parts of a running pod's spec that have subresources of their own."""

from minik8s.api.objects import Object, annotations_of, clone, dig
from minik8s.api.pods import MIRROR, is_sidecar, qos_class

from ....registry.call import Call
from ....registry.invalid import Errors, forbidden, invalid
from ....registry.subresources import Facet, put_back
from ...rules import each
from ..podspec.gates import drop_gated_fields
from ..podspec.parts import LASTING
from ..podspec.spec import validate_pod_spec
from ..sameness import same, without

_RESIZABLE = ("cpu", "memory")


class _SpecFacet(Facet):
    def take(self, spec: Object, sent: Object) -> None:
        """Copies this facet's part of what was sent into the stored spec."""
        raise NotImplementedError

    def prepare(self, call: Call, obj: Object, old: Object) -> None:
        spec = clone(old["spec"])
        self.take(spec, obj["spec"])
        drop_gated_fields(spec)
        obj.update(spec=spec, status=old["status"])
        put_back(obj["metadata"], old["metadata"], (obj["metadata"] | old["metadata"]).keys() - {"managedFields"})
        if not same(spec, old["spec"]):
            obj["metadata"]["generation"] += 1


class EphemeralContainers(_SpecFacet):
    """How `kubectl debug` adds a container."""

    def take(self, spec: Object, sent: Object) -> None:
        put_back(spec, sent, ["ephemeralContainers"])

    def validate(self, call: Call, obj: Object, old: Object) -> Errors:
        if MIRROR in annotations_of(obj):
            yield forbidden("", "static pods do not support ephemeral containers")
            return
        yield from validate_pod_spec(obj["spec"], "spec", call.name)
        now = {container["name"]: container for container in obj["spec"].get("ephemeralContainers", ())}
        for container in old["spec"].get("ephemeralContainers", ()):
            if not same(now.get(name := container["name"]), container):
                fate = "changed" if name in now else "removed"
                yield forbidden(
                    "spec.ephemeralContainers", f'existing ephemeral containers "{name}" may not be {fate}\n'
                )


class Resize(_SpecFacet):
    """Changes the CPU and memory of containers in place."""

    def take(self, spec: Object, sent: Object) -> None:
        if any(len(sent.get(name) or ()) != len(spec.get(name, ())) for name in LASTING):
            put_back(spec, sent, LASTING)  # for validation to refuse
            return
        for name in LASTING:
            for container, wanted in zip(spec.get(name, ()), sent.get(name, ()), strict=True):
                put_back(container, wanted, ("name", "resources", "resizePolicy"))

    def validate(self, call: Call, obj: Object, old: Object) -> Errors:
        spec, before = obj["spec"], old["spec"]
        if obstacle := _obstacle_to_resizing(old):
            yield forbidden("", obstacle)
            return
        yield from validate_pod_spec(spec, "spec", call.name)
        if qos_class(spec) != old["status"]["qosClass"]:
            yield invalid("spec", old["status"]["qosClass"], "Pod QOS Class may not change as a result of resizing")
        running = [status for status in old["status"].get("containerStatuses", ()) if "running" in status["state"]]
        if running and "resources" not in running[0]:
            yield forbidden("spec", "Pod running on node without support for resize")
        for name in LASTING:
            if len(spec.get(name) or ()) != len(before.get(name, ())):
                yield forbidden(f"spec.{name}", f"{name} may not be added or removed on resize")
                continue
            for (here, container), previous in zip(each(spec, name, "spec"), before.get(name, ()), strict=True):
                yield from _validate_resized(container, previous, here, name)


def _obstacle_to_resizing(pod: Object) -> str | None:
    if MIRROR in annotations_of(pod):
        return "static pods cannot be resized"
    if pod["spec"].get("resources"):
        return "pods with pod-level resources cannot be resized"
    return "windows pods cannot be resized" if dig(pod, "spec", "os", "name") == "windows" else None


def _fixed_part(container: Object) -> Object:
    resources = container["resources"]
    amounts = {which: without(resources.get(which, {}), *_RESIZABLE) for which in ("requests", "limits")}
    return container | {"name": "", "resources": resources | amounts}


def _validate_resized(container: Object, old: Object, path: str, which_list: str) -> Errors:
    if container["name"] != old["name"]:
        yield forbidden(f"{path}.name", f"{which_list} may not be renamed or reordered on resize")
    if which_list == "initContainers" and not is_sidecar(old):
        if not same(without(container, "name"), without(old, "name")):
            yield forbidden("spec", "resources for non-sidecar init containers are immutable")
        return
    for which in ("requests", "limits"):
        if {*_RESIZABLE} & old["resources"].get(which, {}).keys() - container["resources"].get(which, {}).keys():
            yield forbidden(f"{path}.resources.{which}", f"resource {which} cannot be removed")
    if not same(_fixed_part(container), _fixed_part(old)):
        yield forbidden("spec", "only cpu and memory resources are mutable")
