"""What the API server gets from kubelets: logs, exec, attach, port-forward, proxying and metrics."""
