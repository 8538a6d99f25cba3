"""Services and the kinds around them."""

from ...registry.strategy import Strategy
from .endpoint_slice import EndpointSliceStrategy
from .endpoints import EndpointsStrategy
from .ingress import IngressClassStrategy, IngressStrategy
from .network_policy import NetworkPolicyStrategy
from .service import ServiceStrategy
from .service_range import IPAddressStrategy, ServiceCIDRStrategy

STRATEGIES: tuple[type[Strategy], ...] = (
    EndpointSliceStrategy,
    EndpointsStrategy,
    IngressStrategy,
    IngressClassStrategy,
    NetworkPolicyStrategy,
    ServiceStrategy,
    IPAddressStrategy,
    ServiceCIDRStrategy,
)
