"""The admission plugins, in the order in which they run."""

from .certificates import CertificateApproval, CertificateSigning, CertificateSubjectRestriction
from .chain import Plugin
from .claim_resize import PersistentVolumeClaimResize
from .default_ingress_class import DefaultIngressClass
from .default_storage_class import DefaultStorageClass
from .default_toleration_seconds import DefaultTolerationSeconds
from .limit_ranger import LimitRanger
from .namespace_lifecycle import NamespaceLifecycle
from .node_restriction import NodeRestriction
from .pod_security.plugins import PodSecurity, PodSecurityOfNamespaces, PodSecurityOfTemplates
from .priority import OneDefaultPriority, Priority
from .resource_quota import ResourceQuota, ResourceQuotaOnGrowth
from .runtime_class import RuntimeClass
from .service_account import ServiceAccount, ServiceAccountForDebugging
from .storage_protection import StorageObjectInUseProtection
from .taint_nodes_by_condition import TaintNodesByCondition
from .unsupported import Unsupported

PLUGINS: tuple[type[Plugin], ...] = (
    NamespaceLifecycle,
    LimitRanger,
    ServiceAccount,
    ServiceAccountForDebugging,
    NodeRestriction,
    TaintNodesByCondition,
    PodSecurity,
    PodSecurityOfTemplates,
    PodSecurityOfNamespaces,
    Priority,
    OneDefaultPriority,
    DefaultTolerationSeconds,
    DefaultStorageClass,
    StorageObjectInUseProtection,
    PersistentVolumeClaimResize,
    RuntimeClass,
    CertificateApproval,
    CertificateSigning,
    CertificateSubjectRestriction,
    DefaultIngressClass,
    ResourceQuota,
    ResourceQuotaOnGrowth,
    Unsupported,
)
