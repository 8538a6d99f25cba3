from tests.unit.controllers.objects import ago, stored


def node(name="node01", ready="True", *, taints=(), conditions=None, labels=None, age=1000, **spec):
    """Taints are written `KEY:EFFECT`, without the `node.kubernetes.io/` that they all get."""
    statuses = ({"Ready": ready} if ready else {}) | (conditions or {})
    times = {"lastHeartbeatTime": ago(age), "lastTransitionTime": ago(age)}
    status = {"conditions": [{"type": type_, "status": value} | times for type_, value in statuses.items()]}
    return stored("Node", name, spec | {"taints": [taint(text) for text in taints]}, status, age=age, labels=labels)


def taint(text):
    key, effect = text.split(":")
    return {"key": f"node.kubernetes.io/{key}", "effect": effect}
