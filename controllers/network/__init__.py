"""Controllers behind Services."""

from ..base import ManagedLoop
from .endpoints import EndpointsController
from .endpointslice import EndpointSliceController
from .loadbalancer import LoadBalancerController
from .mirroring import MirroringController

CONTROLLERS: tuple[type[ManagedLoop], ...] = (
    EndpointsController,
    EndpointSliceController,
    MirroringController,
    LoadBalancerController,
)
