title: Finish a rollout that does not move
domain: troubleshooting
level: exam
namespace: circus
task: |
  The Deployment `posters` in the namespace `circus` was updated to `nginx:1.28`, but all 3 of its
  pods still run the old version.

  Get all 3 onto the new one. Later updates must go through by themselves too, with at least 2 pods
  available throughout. The namespace's allowance is not yours to change.
setup:
  - apply: |
      apiVersion: v1
      kind: ResourceQuota
      metadata: {name: allowance}
      spec: {hard: {pods: "3"}}
  - wait: {object: resourcequota/allowance, expect: has(self.status.used.pods)}
  - apply: |
      apiVersion: apps/v1
      kind: Deployment
      metadata: {name: posters}
      spec:
        replicas: 3
        strategy: {rollingUpdate: {maxSurge: 1, maxUnavailable: 0}}
        selector: {matchLabels: {app: posters}}
        template:
          metadata: {labels: {app: posters}}
          spec:
            containers: [{name: posters, image: "nginx:1.27"}]
  - wait: {object: deployment/posters, expect: self.status.availableReplicas == 3}
  - patch: deployment/posters
    with: {spec: {paused: true, template: {spec: {containers: [{name: posters, image: "nginx:1.28"}]}}}}
checks:
  - name: Three pods run the new version
    all:
      - {object: deployment/posters, expect: [self.spec.replicas == 3, self.status.updatedReplicas == 3]}
      - objects: pods
        selector: app=posters
        count: 3
        each: [ready(self), "self.spec.containers[0].image.endsWith('nginx:1.28')"]
  - name: A later update would go through, with two pods available
    object: deployment/posters
    expect:
      - "!self.spec.?paused.orValue(false)"
      # Of 3 pods, a percentage is rounded down, but to no less than 1 where there is no surge.
      - >-
        string(self.spec.strategy.rollingUpdate.maxUnavailable).matches('^(1|(3[4-9]|[45][0-9]|6[0-6])%)$')
        || string(self.spec.strategy.rollingUpdate.maxSurge) in ['0', '0%']
          && string(self.spec.strategy.rollingUpdate.maxUnavailable).matches('^([12]?[0-9]|3[0-3])%$')
  - {name: The allowance is as it was, guard: true, object: resourcequota/allowance, expect: self.spec == before.spec}
hints:
  - Read the Conditions in `kubectl -n circus describe deployment posters`, and read them again after each change.
  - >-
    `kubectl rollout resume` is the first step. If the new ReplicaSet then gets no pod, its events say why:
    `kubectl -n circus describe replicaset`.
  - There is no room for a fourth pod, so an old one has to go before a new one comes. See `spec.strategy`.
solution:
  steps:
    - &strategy {patch: deployment/posters, with: {spec: {strategy: {rollingUpdate: {maxSurge: 0, maxUnavailable: 1}}}}}
    - &resume kubectl -n circus rollout resume deployment/posters
  why: |
    A paused Deployment notes a new template, and does not act on it. Resumed, it would still have
    stuck: `maxUnavailable: 0` lets no old pod go until a new one is ready, and the quota of 3 lets no
    new pod in until an old one has gone. With `maxUnavailable: 1` and no surge, it replaces one pod at
    a time within the quota.
wrong:
  - {name: only resumed, steps: [*resume]}
  - {name: the quota deleted, steps: [delete: resourcequota/allowance, *resume]}
  - name: all pods at once
    steps: [{patch: deployment/posters, with: {spec: {strategy: {type: Recreate, rollingUpdate: null}}}}, *resume]
  - {name: rolled back, after_solution: true, steps: [kubectl -n circus set image deployment/posters posters=nginx:1.27]}
alternatives:
  - name: resumed first, and then a percentage with the surge left
    steps:
      - *resume
      - wait: {object: deployment/posters, expect: "condition(self, 'ReplicaFailure')"}
      - {patch: deployment/posters, with: {spec: {strategy: {rollingUpdate: {maxUnavailable: 50%}}}}}
