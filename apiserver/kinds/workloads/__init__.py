"""Pods, and the kinds that make them."""

from ...registry.strategy import Strategy
from .apps.daemon_set import DaemonSetStrategy
from .apps.deployment import DeploymentStrategy
from .apps.replica_set import ReplicaSetStrategy, ReplicationControllerStrategy
from .apps.stateful_set import StatefulSetStrategy
from .autoscaling.autoscaler import AutoscalerStrategy
from .batch.cron_job import CronJobStrategy
from .batch.job import JobStrategy
from .disruption_budget import DisruptionBudgetStrategy
from .pods.binding import BindingStrategy
from .pods.pod import PodStrategy
from .podspec import defaults as defaults  # importing them declares them

STRATEGIES: tuple[type[Strategy], ...] = (
    PodStrategy,
    BindingStrategy,
    ReplicationControllerStrategy,
    ReplicaSetStrategy,
    DeploymentStrategy,
    StatefulSetStrategy,
    DaemonSetStrategy,
    JobStrategy,
    CronJobStrategy,
    DisruptionBudgetStrategy,
    AutoscalerStrategy,
)
