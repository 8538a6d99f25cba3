title: "Who does what, 1: be the scheduler"
domain: architecture
level: beginner
track: split
namespace: by-hand
monopolises: [scheduler]
task: |
  Three programs turn a Deployment into running containers: a controller creates the pods, the
  scheduler chooses a node for each, and that node's kubelet starts them. They never talk to one
  another. Each watches the API server, and writes to it.

  In this cluster the scheduler is off. Look at the pod `waiting` in the namespace `by-hand`: it
  is Pending, with no node and no events.

  Leave the scheduler off, and do its job yourself: get a pod named `waiting`, of the same image,
  running on `node02`.
setup:
  - {node: controlplane, run: mv /etc/kubernetes/manifests/kube-scheduler.yaml /root/}
  - wait: {object: pod/kube-scheduler-controlplane, namespace: kube-system, absent: true}
  - apply: |
      apiVersion: v1
      kind: Pod
      metadata: {name: waiting}
      spec: {containers: [{name: web, image: "nginx:1.27"}]}
checks:
  - name: The pod runs on node02
    object: pod/waiting
    expect: [self.spec.nodeName == 'node02', ready(self), "self.spec.containers[0].image.endsWith('nginx:1.27')"]
  - name: The scheduler is still off
    guard: true
    objects: pods
    namespace: kube-system
    selector: component=kube-scheduler
    count: 0
hints:
  - All that the scheduler ever does to a pod is to fill in one field. Compare with a running pod in `kube-system`.
  - "`spec.nodeName` cannot be edited, but a new pod may have it from the start."
  - Or do exactly what the scheduler does, and create a Binding, with the pod's name and the node as its `target`.
solution:
  steps:
    - command: kubectl -n by-hand create -f -
      stdin: |
        apiVersion: v1
        kind: Binding
        metadata:
          name: waiting
        target: {kind: Node, name: node02}
  why: |
    A Binding sets the pod's `spec.nodeName`, and that is the scheduler's whole output. The kubelet of
    node02 watches for pods with its name in that field, and does not care who wrote it. A pod that is
    Pending with no events at all is the sign of a missing scheduler: one that runs would say why.
wrong:
  - name: a node selector, which only the scheduler reads
    steps:
      - delete: pod/waiting
      - >-
        kubectl -n by-hand run waiting --image=nginx:1.27
        --overrides='{"spec": {"nodeSelector": {"kubernetes.io/hostname": "node02"}}}'
  - name: the scheduler switched on
    after_solution: true
    steps:
      - {node: controlplane, run: mv /root/kube-scheduler.yaml /etc/kubernetes/manifests/}
      - wait: {object: pod/kube-scheduler-controlplane, namespace: kube-system}
alternatives:
  - name: a new pod that names its node
    steps:
      - delete: pod/waiting
      - >-
        kubectl -n by-hand run waiting --image=nginx:1.27 --overrides='{"spec": {"nodeName": "node02"}}'
