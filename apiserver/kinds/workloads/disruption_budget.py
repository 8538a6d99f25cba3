"""PodDisruptionBudget."""

from ...registry.strategy import Strategy


class DisruptionBudgetStrategy(Strategy):
    serves = ("policy", "v1", "poddisruptionbudgets")
    has_generation = update_needs_version = True
