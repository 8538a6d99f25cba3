title: "Who does what, 4: take a pod from its controller"
domain: architecture
level: intermediate
track: split
namespace: flock
task: |
  A controller keeps no list of its pods. It counts those whose labels match its selector.

  The pod `stray` in the namespace `flock` belongs to the ReplicaSet `sheep`, and behaves oddly.
  A colleague wants to examine it later, just as it is.

  Take that pod out of the ReplicaSet, and out of the Service `sheep`, without deleting it. The
  ReplicaSet must end up with 3 other ready pods. Change neither the ReplicaSet nor the Service.
setup:
  - apply: |
      apiVersion: v1
      kind: Pod
      metadata: {name: stray, labels: {herd: sheep, serves: wool}}
      spec: {containers: [{name: sheep, image: "nginx:1.27"}]}
      ---
      apiVersion: v1
      kind: Service
      metadata: {name: sheep}
      spec: {selector: {serves: wool}, ports: [{port: 80}]}
  - wait: {object: pod/stray, expect: ready(self)}
  - apply: |
      apiVersion: apps/v1
      kind: ReplicaSet
      metadata: {name: sheep}
      spec:
        replicas: 3
        selector: {matchLabels: {herd: sheep}}
        template:
          metadata: {labels: {herd: sheep, serves: wool}}
          spec: {containers: [{name: sheep, image: "nginx:1.27"}]}
  - wait:
      - {object: pod/stray, expect: has(self.metadata.ownerReferences)}
      - {objects: endpointslices, each: size(self.endpoints) == 3}
checks:
  - name: The ReplicaSet has let the pod go, and replaced it
    all:
      - {object: pod/stray, expect: "!has(self.metadata.ownerReferences)"}
      - {objects: pods, where: "ready(self) && self.metadata.ownerReferences[0].name == 'sheep'", count: 3}
  - name: The Service sends it no traffic
    objects: endpointslices
    selector: kubernetes.io/service-name=sheep
    expect: self.all(s, s.endpoints.all(e, e.targetRef.name != 'stray'))
    show: self.map(s, s.endpoints.map(e, e.targetRef.name))
  - name: The pod, the ReplicaSet and the Service were left as they were
    guard: true
    all:
      - {object: pod/stray, kept: true}
      - {object: replicaset/sheep, kept: true, expect: self.spec.selector == before.spec.selector}
      - {object: service/sheep, expect: self.spec.selector == before.spec.selector}
hints:
  - Compare `kubectl get pods --show-labels` with the selectors in `kubectl get replicasets,services -o wide`.
  - "`kubectl label pod NAME KEY-` removes a label. The two selectors are not the same."
solution:
  steps:
    - kubectl -n flock label pod stray herd- serves-
  why: |
    Two controllers react, each by itself. The ReplicaSet's sees a pod of its own that no longer matches,
    removes its owner reference, counts two, and makes a third. The EndpointSlice controller drops the
    pod's address. The kubelet cares for neither label, so the container runs on undisturbed.
wrong:
  - name: only the ReplicaSet's label
    steps: [kubectl -n flock label pod stray herd-]
  - name: the owner reference removed, so that it is adopted again
    steps:
      - kubectl -n flock label pod stray serves-
      - {patch: pod/stray, with: {metadata: {ownerReferences: null}}}
alternatives:
  - name: other values for the labels
    steps: [kubectl -n flock label pod stray herd=quarantine serves=nothing --overwrite]
