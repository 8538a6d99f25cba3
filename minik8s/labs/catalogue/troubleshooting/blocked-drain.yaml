title: Drain a node that will not empty
domain: troubleshooting
level: exam
namespace: harbour
monopolises: [node02]
task: |
  The node `node02` is due for a new disk, but a colleague's `kubectl drain` never finished.

  Empty it of all pods but those of DaemonSets, and keep new ones off it. The pod `scratchpad` in the
  namespace `harbour`, and any temporary files, may be lost. The Deployment `pilot` there must stay
  available: leave the rule that protects it as it is, and see to it that the rule will not block the
  next drain either.
setup:
  - apply: |
      apiVersion: apps/v1
      kind: Deployment
      metadata: {name: pilot}
      spec:
        selector: {matchLabels: {app: pilot}}
        template:
          metadata: {labels: {app: pilot}}
          spec:
            nodeSelector: {kubernetes.io/hostname: node02}
            containers: [{name: pilot, image: "nginx:1.27", volumeMounts: [{name: cache, mountPath: /var/cache/nginx}]}]
            volumes: [{name: cache, emptyDir: {}}]
      ---
      apiVersion: policy/v1
      kind: PodDisruptionBudget
      metadata: {name: pilot}
      spec: {minAvailable: 1, selector: {matchLabels: {app: pilot}}}
      ---
      apiVersion: apps/v1
      kind: DaemonSet
      metadata: {name: foghorn}
      spec:
        selector: {matchLabels: {app: foghorn}}
        template:
          metadata: {labels: {app: foghorn}}
          spec:
            containers: [{name: foghorn, image: "registry.k8s.io/pause:3.10"}]
      ---
      apiVersion: v1
      kind: Pod
      metadata: {name: scratchpad}
      spec:
        nodeName: node02
        containers: [{name: scratchpad, image: "nginx:1.27"}]
  - wait: {object: deployment/pilot, expect: self.status.availableReplicas == 1}
checks:
  - name: node02 is empty, and takes no new pods
    all:
      - {object: node/node02, expect: self.spec.unschedulable}
      - objects: pods
        namespace: "*"
        where: >-
          self.spec.?nodeName.orValue('') == 'node02'
          && !self.metadata.?ownerReferences.orValue([]).exists(owner, owner.kind in ['DaemonSet', 'Node'])
        count: 0
  - name: The pilot runs elsewhere, and could lose a pod to the next drain
    all:
      - {objects: pods, selector: app=pilot, each: [ready(self), self.spec.nodeName != 'node02']}
      - {object: poddisruptionbudget/pilot, expect: self.status.disruptionsAllowed >= 1}
  - {name: The rule is as it was, guard: true, object: poddisruptionbudget/pilot, kept: true, expect: self.spec == before.spec}
hints:
  - Run `kubectl drain node02 --timeout=10s`. It names the flags that it wants, and then what it cannot evict.
  - >-
    See ALLOWED DISRUPTIONS in `kubectl -n harbour get pdb`. With the budget as it is, how many pods must
    there be before one may go?
  - If a new pod of `pilot` is Pending, its event says why. Nothing in the task ties it to one node.
solution:
  steps:
    - &cordon kubectl cordon node02
    - &unpin {patch: deployment/pilot, with: {spec: {template: {spec: {nodeSelector: null}}}}}
    - &scale kubectl -n harbour scale deployment pilot --replicas=2
    - kubectl -n harbour rollout status deployment pilot
    - &drain kubectl drain node02 --ignore-daemonsets --delete-emptydir-data --force
  why: |
    A drain evicts, and an eviction is refused if it would break a PodDisruptionBudget. With one replica
    and `minAvailable: 1`, it always would. A second replica gives the budget room, but only if it can run:
    the node selector held every pod to node02. The flags accept the other losses: DaemonSet pods stay,
    emptyDir files go, and with `--force` so does a pod that no controller will replace.
wrong:
  - {name: the budget deleted, steps: [*cordon, *unpin, delete: pdb/pilot, *drain]}
  - name: past the budget
    steps: [*scale, kubectl drain node02 --ignore-daemonsets --delete-emptydir-data --force --disable-eviction]
  - {name: the pilot moved and nothing else, steps: [*cordon, *unpin, *scale]}
  - {name: uncordoned again, after_solution: true, steps: [kubectl uncordon node02]}
alternatives:
  - name: three pilots on node01, and the pod deleted by hand
    steps:
      - {patch: deployment/pilot, with: {spec: {replicas: 3, template: {spec: {nodeSelector: {kubernetes.io/hostname: node01}}}}}}
      - delete: pod/scratchpad
      - *cordon
