"""Accounts, roles, certificates and reviews."""

from ...registry.strategy import Strategy
from . import reviews
from .bindings import ClusterRoleBindingStrategy, RoleBindingStrategy
from .roles import ClusterRoleStrategy, RoleStrategy
from .service_account import ServiceAccountStrategy
from .signing_request import SigningRequestStrategy

STRATEGIES: tuple[type[Strategy], ...] = (
    ServiceAccountStrategy,
    RoleStrategy,
    ClusterRoleStrategy,
    RoleBindingStrategy,
    ClusterRoleBindingStrategy,
    SigningRequestStrategy,
    reviews.TokenReview,
    reviews.SelfSubjectReview,
    reviews.SelfSubjectAccessReview,
    reviews.SubjectAccessReview,
    reviews.LocalSubjectAccessReview,
    reviews.SelfSubjectRulesReview,
)
