title: Go back to the last good release, and make the next one safer
domain: workloads
level: intermediate
namespace: canteen
task: |
  The Deployment `menu` in the namespace `canteen` has had three releases. The second runs, but
  serves the wrong page, and the third never started.

  1. Take it back to the release whose change cause is `spring menu`.
  2. From now on, a rollout must never have fewer than all 3 pods available, and may add at
     most 1 pod on top of them.

  Do not delete the Deployment.
setup:
  - apply: |
      apiVersion: apps/v1
      kind: Deployment
      metadata: {name: menu, annotations: {kubernetes.io/change-cause: spring menu}}
      spec:
        replicas: 3
        strategy: {rollingUpdate: {maxSurge: 100%, maxUnavailable: 100%}}
        selector: {matchLabels: {app: menu}}
        template:
          metadata: {labels: {app: menu}}
          spec:
            containers: [{name: menu, image: "hashicorp/http-echo:1.0", args: [-text=asparagus]}]
  - wait: {objects: replicasets, count: 1}
  - patch: deployment/menu
    with:
      metadata: {annotations: {kubernetes.io/change-cause: try the new layout}}
      spec: {template: {spec: {containers: [{name: menu, args: [-text=lorem ipsum]}]}}}
  - wait: {objects: replicasets, count: 2}
  - patch: deployment/menu
    with:
      metadata: {annotations: {kubernetes.io/change-cause: newer server}}
      spec: {template: {spec: {containers: [{name: menu, image: "http-ecco:1.1"}]}}}
  - wait: {objects: replicasets, count: 3}
checks:
  - name: All three pods serve the spring menu
    points: 2
    all:
      - {object: deployment/menu, expect: [self.status.updatedReplicas == 3, self.status.availableReplicas == 3]}
      - {request: "http://localhost:5678", from: {pod: deployment/menu}, equals: asparagus}
  - name: A rollout keeps every pod available and adds at most one
    object: deployment/menu
    expect:
      - string(self.spec.strategy.rollingUpdate.maxUnavailable).matches('^(0|([0-9]|[12][0-9]|3[0-3])%)$')
      - string(self.spec.strategy.rollingUpdate.maxSurge).matches('^(1|([1-9]|[12][0-9]|3[0-3])%)$')
  - {name: The Deployment was kept, guard: true, object: deployment/menu, kept: true}
hints:
  - "`kubectl rollout history` lists the revisions with their causes."
  - A plain `kubectl rollout undo` goes back one step only. It has a flag for the revision.
  - The two limits are under `spec.strategy.rollingUpdate`. See `kubectl explain deployment.spec.strategy.rollingUpdate`.
solution:
  steps:
    - kubectl -n canteen rollout history deployment/menu
    - kubectl -n canteen rollout undo deployment/menu --to-revision=1
    - patch: deployment/menu
      with: {spec: {strategy: {rollingUpdate: {maxUnavailable: 0, maxSurge: 1}}}}
  why: |
    A Deployment keeps the ReplicaSet of each earlier template, scaled to zero: that is its history.
    An undo copies one of those templates back, and the same ReplicaSet grows again under a new
    revision number. The strategy is no part of the template, so an undo leaves it alone and a change
    to it starts no rollout. With maxUnavailable 0, the broken third release would have cost no pod.
wrong:
  - name: one step back
    steps:
      - kubectl -n canteen rollout undo deployment/menu
      - {patch: deployment/menu, with: {spec: {strategy: {rollingUpdate: {maxUnavailable: 0, maxSurge: 1}}}}}
  - name: the limits swapped
    after_solution: true
    steps: [{patch: deployment/menu, with: {spec: {strategy: {rollingUpdate: {maxUnavailable: 1, maxSurge: 0}}}}}]
alternatives:
  - name: percentages that round to the same numbers
    after_solution: true
    steps: [{patch: deployment/menu, with: {spec: {strategy: {rollingUpdate: {maxUnavailable: 25%, maxSurge: 25%}}}}}]
