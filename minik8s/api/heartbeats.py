"""How often a node can be expected to renew its Lease. The kubelet and the node controller must agree."""

RENEW_SECONDS = 10
_SHORTEST_SECONDS, _MOST_PER_SECOND = 0.25, 100


def shortest_interval(nodes: int) -> float:
    """The real seconds between one node's renewals below which no `--speed` goes.

    Renewals are real writes, so without a floor a fast, large cluster would do nothing else.
    """
    return min(max(nodes / _MOST_PER_SECOND, _SHORTEST_SECONDS), RENEW_SECONDS)
