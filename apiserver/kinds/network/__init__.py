"""Services and the kinds around them."""

from ...registry.strategy import Strategy
from .endpoint_slice import EndpointSliceStrategy
from .endpoints import EndpointsStrategy
from .service import ServiceStrategy

STRATEGIES: tuple[type[Strategy], ...] = (
    EndpointSliceStrategy,
    EndpointsStrategy,
    ServiceStrategy,
)
