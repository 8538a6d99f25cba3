title: Get a pod onto the node that turns it away
domain: troubleshooting
level: intermediate
namespace: observatory
needs: [controlplane]
task: |
  The telescope is wired to the node `controlplane`, so the Deployment `tracker` in the namespace
  `observatory` must run there and nowhere else. Its manifest worked on an older cluster. On this one
  its pod is Pending.

  Get the scheduler to place it there. Ordinary pods must still be kept off that node.
setup:
  - apply: |
      apiVersion: apps/v1
      kind: Deployment
      metadata: {name: tracker}
      spec:
        selector: {matchLabels: {app: tracker}}
        template:
          metadata: {labels: {app: tracker}}
          spec:
            nodeSelector: {kubernetes.io/hostname: controlplane}
            tolerations: [{key: node-role.kubernetes.io/master, operator: Exists, effect: NoSchedule}]
            containers: [{name: tracker, image: "nginx:1.27"}]
checks:
  - name: The scheduler put the tracker on controlplane, and could put it nowhere else
    all:
      - {objects: pods, selector: app=tracker, each: [ready(self), self.spec.nodeName == 'controlplane']}
      - object: deployment/tracker
        expect:
          - "!has(self.spec.template.spec.nodeName)"
          - >-
            self.spec.template.spec.?nodeSelector.orValue({}).exists(key,
              key in ['kubernetes.io/hostname', 'node-role.kubernetes.io/control-plane'])
            || has(self.spec.template.spec.affinity.nodeAffinity.requiredDuringSchedulingIgnoredDuringExecution)
  - name: Ordinary pods are still kept off the node
    guard: true
    object: node/controlplane
    expect: self.spec.taints.exists(t, t.effect in ['NoSchedule', 'NoExecute'])
hints:
  - Read the FailedScheduling event in `kubectl -n observatory describe pod`. Which reason is about controlplane?
  - Compare the Taints in `kubectl describe node controlplane` with the pod's Tolerations.
  - A toleration must have the taint's key. Change it in the Deployment, and leave the node alone.
solution:
  steps:
    - patch: deployment/tracker
      with:
        spec:
          template:
            spec:
              tolerations: [{key: node-role.kubernetes.io/control-plane, operator: Exists, effect: NoSchedule}]
  why: |
    The pod tolerated `node-role.kubernetes.io/master`, a key that kubeadm no longer uses. It takes two
    things to hold a pod to a tainted node: the toleration lets it in, and the node selector keeps it
    from going elsewhere. Removing the taint would let every pod in, and `nodeName` goes round the
    scheduler altogether.
wrong:
  - {name: the taint removed, steps: [kubectl taint node controlplane node-role.kubernetes.io/control-plane-]}
  - name: the node selector removed
    steps: [{patch: deployment/tracker, with: {spec: {template: {spec: {nodeSelector: null}}}}}]
  - name: past the scheduler
    steps: [{patch: deployment/tracker, with: {spec: {template: {spec: {nodeName: controlplane}}}}}]
alternatives:
  - name: every taint tolerated
    steps: [{patch: deployment/tracker, with: {spec: {template: {spec: {tolerations: [{operator: Exists}]}}}}}]
