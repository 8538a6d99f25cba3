"""Objects for the scheduler's tests, and seeded random clusters made of them."""

from minik8s.api.nodes import LABEL_HOSTNAME, LABEL_ZONE
from minik8s.api.volumes import BIND_COMPLETED

REQUIRED = "requiredDuringSchedulingIgnoredDuringExecution"
PREFERRED = "preferredDuringSchedulingIgnoredDuringExecution"


def node(name, labels=None, size=None, **spec):
    size = {"cpu": "4", "memory": "16Gi", "pods": "110"} | (size or {})
    metadata = {"name": name, "labels": {LABEL_HOSTNAME: name} | (labels or {})}
    return {"metadata": metadata, "spec": spec, "status": {"capacity": size, "allocatable": size}}


def container(name="web", host_port=None, **requests):
    extended = {resource: amount for resource, amount in requests.items() if "/" in resource}
    ports = {"ports": [{"containerPort": 80, "hostPort": host_port}]} if host_port else {}
    return {"name": name, "image": "nginx:1.27", "resources": {"requests": requests, "limits": extended}} | ports


def pod_term(app, key=LABEL_HOSTNAME, **fields):
    return {"labelSelector": {"matchLabels": {"app": app}}, "topologyKey": key, **fields}


def near(*terms):
    return {"podAffinity": {REQUIRED: list(terms)}}


def apart(*terms):
    return {"podAntiAffinity": {REQUIRED: list(terms)}}


def node_term(key, *values, operator="In"):
    return {"matchExpressions": [{"key": key, "operator": operator, "values": list(values)}]}


def name_term(name):
    return {"matchFields": [{"key": "metadata.name", "operator": "In", "values": [name]}]}


def only_on(*terms):
    return {"nodeAffinity": {REQUIRED: {"nodeSelectorTerms": list(terms)}}}


def spread(app, key=LABEL_HOSTNAME, **fields):
    return pod_term(app, key, maxSkew=1, whenUnsatisfiable="DoNotSchedule") | fields


def mounting(*claims):
    return [{"name": f"v{n}", "persistentVolumeClaim": {"claimName": claim}} for n, claim in enumerate(claims)]


def claim(name, storage_class="", size="1Gi", mode="ReadWriteOnce", bound_to=None):
    spec = {"storageClassName": storage_class, "accessModes": [mode], "resources": {"requests": {"storage": size}}}
    if not bound_to:
        return {"metadata": {"name": name}, "spec": spec}
    metadata = {"name": name, "annotations": {BIND_COMPLETED: "yes"}}
    return {"metadata": metadata, "spec": spec | {"volumeName": bound_to}}


def volume(name, storage_class="", size="1Gi", on=None, labels=None):
    spec = {"storageClassName": storage_class, "accessModes": ["ReadWriteOnce"], "capacity": {"storage": size}}
    affinity = {"nodeAffinity": {"required": {"nodeSelectorTerms": [node_term(LABEL_HOSTNAME, on)]}}} if on else {}
    metadata = {"name": name, "labels": labels or {}}
    return {"metadata": metadata, "spec": spec | {"hostPath": {"path": f"/data/{name}"}} | affinity}


def late_class(name, provisioner="kubernetes.io/no-provisioner", **fields):
    metadata = {"name": name}
    return {"metadata": metadata, "provisioner": provisioner, "volumeBindingMode": "WaitForFirstConsumer", **fields}


class Dice:
    """Rolls nodes and pods from a small vocabulary, so that their demands often collide."""

    APPS, ZONES, EFFECTS = ("a", "b", "c"), ("east", "west"), ("NoSchedule", "NoExecute", "PreferNoSchedule")

    def __init__(self, random, node_names, claims=()):
        self.random, self.pick, self.node_names, self.claims = random, random.choice, node_names, claims

    def maybe(self, chance, **fields):
        return fields if self.random.random() < chance else {}

    def node(self, name):
        labels = self.maybe(0.85, **{LABEL_ZONE: self.pick(self.ZONES)}) | self.maybe(0.5, disk="ssd")
        size = {"cpu": self.pick("248"), "memory": self.pick(["4Gi", "16Gi"]), "pods": self.pick(["4", "110", "110"])}
        taints = self.maybe(0.3, taints=[{"key": "t", "value": "v", "effect": self.pick(self.EFFECTS)}])
        size |= self.maybe(0.4, **{"example.com/gpu": "1"})
        return node(name, labels, size, **taints, **self.maybe(0.1, unschedulable=True))

    def pod(self, name, chance):
        """`chance` is that of each kind of constraint."""
        requests = self.maybe(0.7, cpu=self.pick(["100m", "500m", "1", "3"]))
        requests |= self.maybe(0.5, memory=self.pick(["1Gi", "2Gi", "6Gi"]))
        requests |= self.maybe(chance / 2, **{"example.com/gpu": "1"})
        init = container("init", cpu=self.pick("12")) | self.maybe(0.5, restartPolicy="Always")
        spec = {
            "containers": [container(**self.maybe(chance, host_port=80), **requests)],
            "affinity": self._affinity(chance),
            **self.maybe(chance, initContainers=[init]),
            **self.maybe(chance, nodeSelector={"disk": "ssd"}),
            **self.maybe(0.4, tolerations=[{"operator": "Exists", **self.maybe(0.7, key="t")}]),
            **self.maybe(2 * chance, topologySpreadConstraints=self._spreads()),
            **(self.maybe(chance, volumes=mounting(*self.random.sample(self.claims, 2))) if self.claims else {}),
        }
        return {"metadata": {"name": name, "labels": {"app": self.pick(self.APPS)}}, "spec": spec}

    def _affinity(self, chance):
        def pod_terms():
            keys = self.random.sample([LABEL_HOSTNAME, LABEL_ZONE], self.pick([1, 1, 2]))
            return [pod_term(self.pick(self.APPS), key, **self.maybe(0.2, namespaceSelector={})) for key in keys]

        def pod_affinity():
            preferred = [{"weight": self.pick([1, 50, 100]), "podAffinityTerm": term} for term in pod_terms()]
            return self.maybe(chance, **{REQUIRED: pod_terms()}) | self.maybe(chance, **{PREFERRED: preferred})

        zone = node_term(LABEL_ZONE, self.pick(self.ZONES), operator=self.pick(["In", "NotIn"]))
        required = {REQUIRED: {"nodeSelectorTerms": [self.pick([zone, name_term(self.pick(self.node_names))])]}}
        preferred = {PREFERRED: [{"weight": 10, "preference": zone}]}
        for_nodes = self.maybe(chance, **required) | self.maybe(chance, **preferred)
        return {"nodeAffinity": for_nodes, "podAffinity": pod_affinity(), "podAntiAffinity": pod_affinity()}

    def _spreads(self):
        constraints = []
        for key in self.random.sample([LABEL_HOSTNAME, LABEL_ZONE], self.pick([1, 2])):
            mode = self.maybe(0.4, whenUnsatisfiable="ScheduleAnyway") or self.maybe(0.2, minDomains=3)
            policies = self.maybe(0.3, nodeTaintsPolicy="Honor") | self.maybe(0.3, nodeAffinityPolicy="Ignore")
            constraints.append(spread(self.pick(self.APPS), key, maxSkew=self.pick([1, 1, 2]), **mode, **policies))
        return constraints
