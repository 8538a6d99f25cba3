"""Keeps the cost of a large object in proportion to its size.

A pass reads all that its object concerns. Were there one for each pod that changes, a rollout would cost its size
squared. So a pass is followed by a rest that grows with it, and the next takes in many changes at once.
"""

from minik8s.runtime.actions import Plan, Rest

SHORTEST_REST = 0.002


def rest_for(objects: int, seconds_each: float = 50e-6) -> Plan:
    """The rest after a pass that read so many objects, in real seconds. A small pass needs none."""
    seconds = objects * seconds_each
    return [Rest(seconds)] if seconds >= SHORTEST_REST else []
