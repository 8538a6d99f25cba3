"""A kubelet that hosts many simulated nodes in one process."""
