"""The pytest plugin. It imports nothing of the cluster's until a test asks for one."""

from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

import pytest

if TYPE_CHECKING:
    from .cluster import Cluster

MOST_KEPT = 3
"""Clusters that one pytest process keeps running, each with other options."""


def pytest_configure(config: pytest.Config) -> None:
    options = "nodes, speed, controllers, scheduler, controller_manager_flags"
    config.addinivalue_line("markers", f"minik8s({options}): the options of the `minik8s` fixture's cluster")


class _Pool:
    def __init__(self) -> None:
        self._kept: dict[str, Cluster] = {}  # the most recently used is the last

    def clean_cluster(self, options: dict[str, Any]) -> "Cluster":
        from .cluster import ApiError, Cluster, ClusterError

        key = repr(sorted(options.items()))
        cluster = self._kept.pop(key) if key in self._kept else Cluster(**options)
        self._kept[key] = cluster
        if len(self._kept) > MOST_KEPT:
            self._kept.pop(next(iter(self._kept))).close()
        try:
            cluster.reset()
        except (ClusterError, ApiError):  # it is new, or the last test closed it or broke it past repair
            cluster.close()
        else:
            return cluster
        cluster.start()
        return cluster

    def close(self) -> None:
        for cluster in self._kept.values():
            cluster.close()


@pytest.fixture(scope="session")
def _minik8s_pool() -> Iterator[_Pool]:
    pool = _Pool()
    yield pool
    pool.close()


@pytest.fixture
def minik8s(request: pytest.FixtureRequest, _minik8s_pool: _Pool, monkeypatch: pytest.MonkeyPatch) -> "Cluster":
    """A clean Kubernetes cluster. KUBECONFIG names it for the length of the test."""
    options: dict[str, Any] = {}
    for marker in request.node.iter_markers("minik8s"):  # the nearest comes first
        if marker.args:
            raise TypeError("the minik8s marker takes keywords only, as in minik8s(nodes=3)")
        options = dict(marker.kwargs) | options
    cluster = _minik8s_pool.clean_cluster(options)
    monkeypatch.setenv("KUBECONFIG", str(cluster.kubeconfig))
    monkeypatch.setenv("MINIK8S_HOME", str(cluster.home))
    return cluster
