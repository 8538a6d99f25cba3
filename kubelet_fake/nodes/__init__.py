"""The simulated machines: their Node objects, heartbeats and room for pods."""
