"""What kubeadm and an administrator would add to a new cluster: DNS, an ingress class and the Gateway API."""

from collections.abc import Iterator
from importlib.resources import files

from minik8s.api.objects import Object, clone

_MANIFESTS = ("coredns.yaml", "gateway-api.yaml", "classes.yaml")


def addons(dns_address: str) -> Iterator[Object]:
    """In the order in which they can be created."""
    import yaml

    for name in _MANIFESTS:
        text = files(__package__).joinpath(name).read_text().replace("$DNS_ADDRESS", dns_address)
        # Each is a List, so that its items can share anchors. A copy has no shared parts.
        yield from map(clone, yaml.load(text, getattr(yaml, "CSafeLoader", yaml.SafeLoader))["items"])
