"""The admission plugins, in the order in which they run."""

from .chain import Plugin
from .default_ingress_class import DefaultIngressClass
from .default_storage_class import DefaultStorageClass
from .default_toleration_seconds import DefaultTolerationSeconds
from .namespace_lifecycle import NamespaceLifecycle
from .priority import OneDefaultPriority, Priority
from .service_account import ServiceAccount, ServiceAccountForDebugging
from .storage_protection import StorageObjectInUseProtection
from .taint_nodes_by_condition import TaintNodesByCondition

PLUGINS: tuple[type[Plugin], ...] = (
    NamespaceLifecycle,
    ServiceAccount,
    ServiceAccountForDebugging,
    TaintNodesByCondition,
    Priority,
    OneDefaultPriority,
    DefaultTolerationSeconds,
    DefaultStorageClass,
    StorageObjectInUseProtection,
    DefaultIngressClass,
)
