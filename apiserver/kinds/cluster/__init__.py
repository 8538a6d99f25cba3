"""Namespaces, nodes, configuration, events, and the kinds that tune the control plane."""

from ...registry.strategy import Strategy
from .admission_policy import AdmissionPolicyBindingStrategy, AdmissionPolicyStrategy
from .api_service import APIServiceStrategy
from .component_status import ComponentStatusStrategy
from .configuration import ConfigMapStrategy, SecretStrategy
from .event import EventStrategy, NewEventStrategy
from .flow_control import FlowSchemaStrategy, PriorityLevelStrategy
from .lease import LeaseStrategy
from .limit_range import LimitRangeStrategy
from .namespace import NamespaceStrategy
from .node import NodeStrategy
from .pod_classes import PriorityClassStrategy, RuntimeClassStrategy
from .quota import ResourceQuotaStrategy
from .webhooks import MutatingWebhookStrategy, ValidatingWebhookStrategy

STRATEGIES: tuple[type[Strategy], ...] = (
    AdmissionPolicyStrategy,
    AdmissionPolicyBindingStrategy,
    APIServiceStrategy,
    ComponentStatusStrategy,
    ConfigMapStrategy,
    SecretStrategy,
    EventStrategy,
    NewEventStrategy,
    FlowSchemaStrategy,
    PriorityLevelStrategy,
    LeaseStrategy,
    LimitRangeStrategy,
    NamespaceStrategy,
    NodeStrategy,
    PriorityClassStrategy,
    RuntimeClassStrategy,
    ResourceQuotaStrategy,
    ValidatingWebhookStrategy,
    MutatingWebhookStrategy,
)
