"""The life of a pod on its node, from admission to deletion."""
