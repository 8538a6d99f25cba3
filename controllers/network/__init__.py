"""Controllers behind Services, Ingresses and Gateways."""

from ..base import ManagedLoop
from .endpoints import EndpointsController
from .endpointslice import EndpointSliceController
from .gateway import GatewayController
from .ingress import IngressController
from .loadbalancer import LoadBalancerController
from .mirroring import MirroringController

CONTROLLERS: tuple[type[ManagedLoop], ...] = (
    EndpointsController,
    EndpointSliceController,
    MirroringController,
    LoadBalancerController,
    IngressController,
    GatewayController,
)
