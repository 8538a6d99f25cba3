"""The kinds that run pods to completion."""
