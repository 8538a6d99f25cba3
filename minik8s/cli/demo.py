"""`demo`: makes three requests, and traces what each component did about them."""

import contextlib
import signal
import sys
import time
from collections.abc import Callable

from minik8s.api.conditions import conditions_of, find_condition, is_true
from minik8s.api.errors import ApiError
from minik8s.api.objects import Key, Object, is_deleting, name_of, version_of
from minik8s.api.resources import DEPLOYMENTS, NAMESPACES, PODS
from minik8s.cluster.home import ClusterError, Home
from minik8s.cluster.settings import Settings
from minik8s.insight.history import Change
from minik8s.insight.narration import is_rolled_out
from minik8s.insight.reader import Reader, Target
from minik8s.insight.story import Line, Story

from .status import RUNNING, STOPPED, Status, observe_running
from .trace import Teller

NAME, REPLICAS, IMAGE, NEXT_IMAGE = "web", 3, "nginx:1.27", "nginx:1.28"
PATIENCE = 30
"""Seconds without any change after which the demo gives up."""


def play(home: Home) -> None:
    settings = Settings.load(home)
    _check(observe_running(home), settings)
    signal.signal(signal.SIGTERM, lambda number, _: sys.exit(128 + number))  # so that it still cleans up
    demo = Demo(Reader(home), PATIENCE / min(settings.speed, 1))
    try:
        demo.roll_out()
        demo.update()
        demo.heal()
    finally:
        demo.clean_up()
    print("\nNo component called another. Each watched the API server, and acted on what it saw there.")
    print("`minik8s trace TYPE/NAME` tells such a story of any object, and `minik8s dashboard` draws it.")


def _check(status: Status, settings: Settings) -> None:
    """Says at once what would otherwise show as a long silence."""
    for name, component in status.components.items():
        if component.state != RUNNING:
            raise ClusterError(f"the demo needs the {name}, which is {component.state.lower()}. See `minik8s status`.")
    for name, state in status.nodes.items():
        if state == STOPPED:
            raise ClusterError(f"the demo needs every node. Start this one with `minik8s start node/{name}`.")
    if len(status.nodes) < 2:
        raise ClusterError("the demo needs a worker node. Add one with `minik8s up --nodes 2`.")
    for name in ("deployment", "replicaset", "serviceaccount", "namespace"):
        if not settings.runs_controller(name, f"{name}-controller"):
            raise ClusterError(f"the demo needs the {name}-controller. Switch it on with `minik8s up --reset-flags`.")


class Demo:
    def __init__(self, reader: Reader, patience: float) -> None:
        self._admin, self._patience = reader.admin, patience
        self._teller = Teller()
        self._console = self._teller.console
        namespace = self._admin.request("POST", NAMESPACES.path(), {"metadata": {"generateName": "demo-"}})
        self._namespace = name_of(namespace)
        self._story = Story(reader, Target(DEPLOYMENTS, Key(self._namespace, NAME)), after=version_of(namespace))
        self._deployment: Object | None = None
        self._pods: dict[str, Object] = {}
        self._began: float | None = None

    def roll_out(self) -> None:
        self._announce("1. Roll out", f"create deployment {NAME} --image={IMAGE} --replicas={REPLICAS}")
        labels = {"app": NAME}
        template = _template(IMAGE) | {"metadata": {"labels": labels}}
        spec = {"replicas": REPLICAS, "selector": {"matchLabels": labels}, "template": template}
        self._admin.request("POST", DEPLOYMENTS.path(self._namespace), {"metadata": {"name": NAME}, "spec": spec})
        self._follow(lambda: self._is_steady(IMAGE))

    def update(self) -> None:
        self._announce("2. Update, one pod at a time", f"set image deployment/{NAME} nginx={NEXT_IMAGE}")
        patch = {"spec": {"template": _template(NEXT_IMAGE)}}
        self._admin.request("PATCH", DEPLOYMENTS.path(self._namespace, NAME), patch)
        self._follow(lambda: self._is_steady(NEXT_IMAGE))

    def heal(self) -> None:
        victim = min(self._pods)
        self._announce("3. Heal", f"delete pod {victim}")
        self._admin.request("DELETE", PODS.path(self._namespace, victim))
        self._follow(lambda: victim not in self._pods and self._is_steady(NEXT_IMAGE))

    def clean_up(self) -> None:
        path, deadline = NAMESPACES.path(name=self._namespace), time.monotonic() + 10
        self._admin.request("DELETE", path)
        with contextlib.suppress(ApiError):  # which is how we learn that it is gone
            while time.monotonic() < deadline:
                self._admin.request("GET", path)
                time.sleep(0.05)
            print(f"\nThe namespace {self._namespace} is still being deleted.")

    def _announce(self, title: str, kubectl: str) -> None:
        if self._began and self._console.is_terminal:
            time.sleep(2)  # for the reader
        self._began = None
        self._console.print(f"\n{title}", style="bold")
        self._console.print(f"   like: kubectl -n {self._namespace} {kubectl}\n", style="dim")

    def _is_steady(self, image: str) -> bool:
        def is_serving(pod: Object) -> bool:
            return is_true(pod, "Ready") and not is_deleting(pod) and pod["spec"]["containers"][0]["image"] == image

        serving = [is_serving(pod) for pod in self._pods.values()]
        return serving == [True] * REPLICAS and self._deployment is not None and is_rolled_out(self._deployment)

    def _follow(self, is_done: Callable[[], bool]) -> None:
        deadline = time.monotonic() + self._patience
        while not is_done():
            if time.monotonic() > deadline:
                raise ClusterError(f"the demo is stuck: {self._obstacle()}")
            for line in self._story.read(wait=1):
                if isinstance(line, Line):
                    self._remember(line.change)
                    if line.words:
                        self._began = self._began or line.change.time
                        self._teller.tell(line, f"{(line.change.time - self._began) * 1000:8.0f} ms")
                        deadline = time.monotonic() + self._patience

    def _remember(self, change: Change) -> None:
        if change.resource == str(DEPLOYMENTS):
            self._deployment = change.new
        elif change.resource == str(PODS):
            self._pods[name_of(change.new)] = change.new
            if change.type == "DELETED":
                del self._pods[name_of(change.new)]

    def _obstacle(self) -> str:
        for name, pod in self._pods.items():
            scheduled = find_condition(conditions_of(pod), "PodScheduled")
            if scheduled and scheduled["status"] != "True":
                return f"the pod {name} cannot be scheduled: {scheduled.get('message')}"
        return f"nothing has happened for {self._patience:g} seconds. See `minik8s logs controller-manager`."


def _template(image: str) -> Object:
    return {"spec": {"containers": [{"name": "nginx", "image": image}]}}
