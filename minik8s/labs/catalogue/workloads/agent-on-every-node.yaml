title: Run an agent on every node
domain: workloads
level: intermediate
namespace: watchtower
needs: [node02, controlplane]
task: |
  In the namespace `watchtower`, run exactly one pod of the image `nginx:1.27` on every node,
  `controlplane` included, and on any node that joins later. Name the workload `lookout`.

  Do not change the nodes.
checks:
  - name: A workload follows the nodes
    object: daemonset/lookout
    expect:
      - self.spec.template.spec.containers.exists(c, c.image.endsWith('nginx:1.27'))
      - self.status.numberReady >= 2
  - name: Every node has a ready pod
    objects: pods
    where: ready(self) && self.metadata.ownerReferences[0].name == 'lookout'
    with: {nodes: {objects: nodes}}
    expect: nodes.all(n, self.exists(p, p.spec.nodeName == n.metadata.name))
    show: self.map(p, p.spec.nodeName)
  - name: The control plane still repels other pods
    guard: true
    object: node/controlplane
    expect: self.spec.taints.exists(t, t.key == 'node-role.kubernetes.io/control-plane' && t.effect == 'NoSchedule')
hints:
  - One kind of workload has no replica count, because the nodes decide it.
  - >-
    `kubectl create` cannot write a DaemonSet. Print a Deployment with `--dry-run=client -o yaml`, change its
    kind, and remove `replicas`, `strategy` and `status`.
  - "`kubectl describe node controlplane` shows a taint. The pod template needs a toleration for it."
solution:
  steps:
    - apply: |
        apiVersion: apps/v1
        kind: DaemonSet
        metadata:
          name: lookout
        spec:
          selector:
            matchLabels: {app: lookout}
          template:
            metadata:
              labels: {app: lookout}
            spec:
              tolerations:
                - {key: node-role.kubernetes.io/control-plane, operator: Exists, effect: NoSchedule}
              containers:
                - {name: lookout, image: "nginx:1.27"}
  why: |
    The DaemonSet controller makes one pod for each node on which the template could run, and ties it
    to that node by affinity. The control plane's taint rules that node out until the template
    tolerates it. Removing the taint would work too, but would let every other pod in as well.
wrong:
  - name: no toleration
    steps:
      - apply: &plain |
          apiVersion: apps/v1
          kind: DaemonSet
          metadata: {name: lookout}
          spec:
            selector: {matchLabels: {role: agent}}
            template:
              metadata: {labels: {role: agent}}
              spec: {containers: [{name: agent, image: "nginx:1.27"}]}
  - name: the taint removed
    steps: [apply: *plain, kubectl taint node controlplane node-role.kubernetes.io/control-plane-]
alternatives:
  - name: tolerating everything
    steps:
      - apply: *plain
      - {patch: daemonset/lookout, with: {spec: {template: {spec: {tolerations: [{operator: Exists}]}}}}}
