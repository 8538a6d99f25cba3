"""The kubelet's own port: logs, exec, attach, port-forward and usage, which the API server relays."""
