"""The kubelet's flags, and the machines that they describe."""

from argparse import Namespace
from pathlib import Path

from minik8s.api.names import label_value, qualified_name
from minik8s.api.nodes import TAINT_EFFECTS
from minik8s.api.objects import Object
from minik8s.api.quantity import parse_quantity
from minik8s.runtime.flags import Flags, boolean, positive_count

from .nodes.machine import HIGHEST_NUMBER, Machine


def kubelet_flags() -> Flags:
    flags = Flags("kubelet", "Simulates nodes, and the pods on them, against an API server.")
    flags.add_client_flags()
    flags.add_serving_flags(port=0)
    flags.add("--nodes", _count, "2", "how many workers to host")
    flags.add("--first-node", positive_count, "1", "the first worker's number: 3 hosts node03 and onward")
    flags.add("--control-plane-node", boolean, None, "also host `controlplane` (default: if --first-node is 1)")
    flags.add("--node-cpu", _quantity, "4", "each node's CPUs")
    flags.add("--node-memory", _quantity, "16Gi", "each node's memory")
    flags.add("--max-pods", positive_count, "110", "how many pods each node holds")
    flags.add("--node-labels", _labels, "", "labels with which workers register, as in disk=ssd,zone=a")
    flags.add("--register-with-taints", _taints, "", "taints with which workers register, as in gpu=yes:NoSchedule")
    flags.add("--root-dir", Path, None, "where to keep the files of nodes and volumes, and which nodes are stopped")
    flags.add("--control-plane-dir", Path, None, "where to leave what the control plane's manifests ask for")
    flags.add("--image-dir", Path, None, "a folder of YAML files that add images to the catalogue")
    return flags


def machines_of(flags: Namespace) -> list[Machine]:
    numbers = range(flags.first_node, flags.first_node + flags.nodes)
    if numbers.stop - 1 > HIGHEST_NUMBER:
        raise ValueError(f"--first-node and --nodes reach node{numbers.stop - 1}; the last is node{HIGHEST_NUMBER}")
    size = flags.node_cpu, flags.node_memory, flags.max_pods
    machines = [Machine(number, *size, flags.node_labels, flags.register_with_taints) for number in numbers]
    if flags.first_node == 1 if flags.control_plane_node is None else flags.control_plane_node:
        machines.insert(0, Machine(0, *size))
    if not machines:
        raise ValueError("--nodes=0 without the control plane node leaves no node to host")
    return machines


def _count(text: str) -> int:
    if not text.isdecimal():
        raise ValueError(f'"{text}" must be a whole number, 0 or more')
    return int(text)


def _quantity(text: str) -> str:
    if (quantity := parse_quantity(text)).value <= 0:
        raise ValueError(f"{text} must be greater than zero")
    return str(quantity)


def _label(text: str) -> tuple[str, str]:
    key, _, value = text.partition("=")
    if complaints := qualified_name(key) + label_value(value):
        raise ValueError(f'"{text}": {"; ".join(complaints)}')
    return key, value


def _labels(text: str) -> dict[str, str]:
    return dict(_label(item) for item in text.split(",") if item)


def _taints(text: str) -> list[Object]:
    taints = []
    for item in filter(None, text.split(",")):
        label, _, effect = item.rpartition(":")
        if effect not in TAINT_EFFECTS:
            raise ValueError(f'"{item}" must end in a colon and one of {", ".join(TAINT_EFFECTS)}')
        key, value = _label(label)
        taints.append({"key": key, "value": value, "effect": effect})
    return taints
