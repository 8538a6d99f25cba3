"""Pods, and the kinds that make them."""

from ...registry.strategy import Strategy
from .apps.controller_revision import ControllerRevisionStrategy
from .apps.daemon_set import DaemonSetStrategy
from .apps.deployment import DeploymentStrategy
from .apps.replica_set import ReplicaSetStrategy, ReplicationControllerStrategy
from .apps.stateful_set import StatefulSetStrategy
from .autoscaling.autoscaler import AutoscalerStrategy
from .autoscaling.v1 import AutoscalerV1Strategy
from .batch.cron_job import CronJobStrategy
from .batch.job import JobStrategy
from .disruption_budget import DisruptionBudgetStrategy
from .pod_template import PodTemplateStrategy
from .pods.binding import BindingStrategy
from .pods.pod import PodStrategy
from .podspec import defaults as defaults  # importing them declares them

STRATEGIES: tuple[type[Strategy], ...] = (
    PodStrategy,
    PodTemplateStrategy,
    BindingStrategy,
    ReplicationControllerStrategy,
    ReplicaSetStrategy,
    DeploymentStrategy,
    StatefulSetStrategy,
    DaemonSetStrategy,
    ControllerRevisionStrategy,
    JobStrategy,
    CronJobStrategy,
    DisruptionBudgetStrategy,
    AutoscalerStrategy,
    AutoscalerV1Strategy,
)
