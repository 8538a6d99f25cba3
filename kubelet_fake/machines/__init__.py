"""Each node as a machine that kubeadm set up: its files, its services, and the static pods on it."""
