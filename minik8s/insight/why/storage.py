"""Why a claim is not bound, or a volume is of no use."""

import shlex

from minik8s.api.objects import Key, Object, key_of, name_of, namespace_of
from minik8s.api.pods import is_finished
from minik8s.api.resources import PERSISTENT_VOLUMES, PODS, STORAGE_CLASSES
from minik8s.api.volumes import claimant_of, claims_of, class_of, fits, is_free, mismatch, waits_for_consumer

from .components import idle_controller
from .finding import Finding, describe, said, title, well
from .inquiry import Inquiry

MOST_VOLUMES = 8


def users_of(inquiry: Inquiry, claim: Object) -> list[Object]:
    return [pod for pod in inquiry.all(PODS, namespace_of(claim)) if key_of(claim) in claims_of(pod)]


def explain_claim(inquiry: Inquiry, claim: Object) -> Finding:
    spec, phase, class_name = claim["spec"], claim["status"]["phase"], class_of(claim)
    if phase == "Bound":
        return well(f"{title(claim)} is bound to the volume {spec.get('volumeName')}.")
    storage_class = inquiry.reader.find(STORAGE_CLASSES, Key("", class_name)) if class_name else None
    size, modes = spec["resources"]["requests"]["storage"], ", ".join(spec["accessModes"])
    details = [f"It asks for {size}, {modes}, " + (f"of the class {class_name}." if class_name else "of no class.")]
    causes = idle_controller(inquiry, "persistentvolume-binder")
    if waits_for_consumer(storage_class) and "volumeName" not in spec:
        if not (users := [pod for pod in users_of(inquiry, claim) if not is_finished(pod)]):
            details.append("That class binds a claim only when a pod that uses it is scheduled, and no pod uses it.")
            return Finding(f"{title(claim)} is Pending, and waits for its first consumer.", details, causes)
        details.append("That class binds a claim only when a pod that uses it is scheduled.")
        causes += inquiry.explain_some(PODS, users, 1)
    details += [said(event) for event in inquiry.reader.events(claim)[-1:]]
    volumes = inquiry.all(PERSISTENT_VOLUMES)
    if wanted := spec.get("volumeName"):
        volumes = [volume for volume in volumes if name_of(volume) == wanted]
        if not volumes:
            details.append(f"It names the volume {wanted}, which does not exist.")
    volumes = sorted(volumes, key=lambda volume: not is_free(volume))[:MOST_VOLUMES]
    details += (f"{title(volume)}: {_verdict(volume, claim)}" for volume in volumes)
    return Finding(f"{title(claim)} is {phase}.", details, causes, [describe(claim), "kubectl get pv,storageclass"])


def _verdict(volume: Object, claim: Object) -> str:
    """By the rules that the binder and the scheduler use."""
    if (claimant := claimant_of(volume)) and (claimant != key_of(claim) or volume["status"]["phase"] == "Released"):
        return f"it is {volume['status']['phase']}, and kept for the claim {claimant}"
    if reason := mismatch(volume, claim):
        spec = volume["spec"]
        size, modes = spec["capacity"]["storage"], ", ".join(spec["accessModes"])
        return f"{reason} (it has {size}, {modes}, class {class_of(volume) or 'none'})"
    return "it fits" if claimant or fits(volume, claim) else "the claim's selector does not match its labels"


def explain_volume(inquiry: Inquiry, volume: Object) -> Finding:
    phase, claimant = volume["status"]["phase"], claimant_of(volume)
    if phase in ("Available", "Bound"):
        return well(f"{title(volume)} is {phase}" + (f", for the claim {claimant}." if claimant else "."))
    details, commands = [*filter(None, [said(volume["status"])]), *inquiry.warnings(volume)], [describe(volume)]
    if phase == "Released" and volume["spec"].get("persistentVolumeReclaimPolicy") == "Retain":
        details.append(
            f"Its claim {claimant} is gone. Retain keeps the data, and no claim gets it until claimRef goes."
        )
        commands.append(f"""kubectl patch pv {shlex.quote(name_of(volume))} -p '{{"spec":{{"claimRef":null}}}}'""")
    return Finding(
        f"{title(volume)} is {phase}.", details, idle_controller(inquiry, "persistentvolume-binder"), commands
    )
