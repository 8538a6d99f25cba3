"""A Kubernetes control plane in Python."""

KUBERNETES_VERSION = "v1.34.3"
