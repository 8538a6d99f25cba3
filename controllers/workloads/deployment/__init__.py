"""A Deployment moves pods from the ReplicaSets of its old templates to that of its present one."""
