"""Pods, and the kinds that make them."""

from ...registry.strategy import Strategy
from .pod import PodStrategy

STRATEGIES: tuple[type[Strategy], ...] = (PodStrategy,)
