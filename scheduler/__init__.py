"""The scheduler: it gives each pod a node."""
