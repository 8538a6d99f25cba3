title: Cap a namespace without locking its users out
domain: workloads
level: exam
namespace: workshop
task: |
  The pods of the namespace `workshop` may together request at most 1 CPU and 1Gi of memory.
  Enforce that with a ResourceQuota named `allowance`.

  The people who work there do not write requests. A container that has none must be given
  100m of CPU and 64Mi of memory, and not be refused.

  Then scale the Deployment `lathe` to 3 ready pods, without changing its pod template.
setup:
  - apply: |
      apiVersion: apps/v1
      kind: Deployment
      metadata: {name: lathe}
      spec:
        replicas: 0
        selector: {matchLabels: {app: lathe}}
        template:
          metadata: {labels: {app: lathe}}
          spec:
            containers: [{name: lathe, image: "nginx:1.27"}]
checks:
  - name: The quota caps the requests
    object: resourcequota/allowance
    expect:
      - "['cpu', 'requests.cpu'].exists(k, k in self.spec.hard && quantity(self.spec.hard[k]) == quantity('1'))"
      - "['memory', 'requests.memory'].exists(k, k in self.spec.hard && quantity(self.spec.hard[k]) == quantity('1Gi'))"
      - "!has(self.spec.scopes) && !has(self.spec.scopeSelector)"
  - name: A container with no requests gets the defaults
    create: |
      apiVersion: v1
      kind: Pod
      metadata: {name: trial}
      spec: {containers: [{name: trial, image: "nginx:1.27"}]}
    expect:
      - quantity(self.spec.containers[0].resources.requests.cpu) == quantity('100m')
      - quantity(self.spec.containers[0].resources.requests.memory) == quantity('64Mi')
  - name: Three lathes are ready
    object: deployment/lathe
    expect: self.status.readyReplicas == 3
  - name: The pod template is unchanged
    guard: true
    object: deployment/lathe
    expect: self.spec.template.spec == before.spec.template.spec
hints:
  - "`kubectl create quota` takes `--hard=requests.cpu=...,requests.memory=...`."
  - Once a quota counts a resource, a pod that does not request it is refused. `kubectl describe replicaset` shows that.
  - A LimitRange of the type Container fills in `defaultRequest`.
solution:
  steps:
    - kubectl -n workshop create quota allowance --hard=requests.cpu=1,requests.memory=1Gi
    - apply: |
        apiVersion: v1
        kind: LimitRange
        metadata:
          name: defaults
        spec:
          limits:
            - type: Container
              defaultRequest: {cpu: 100m, memory: 64Mi}
    - kubectl -n workshop scale deployment lathe --replicas=3
  why: |
    Both act in the API server, as a pod is created. First the LimitRange fills in what is missing, and
    then the quota adds the pod's requests to the namespace's total, or refuses it. Neither looks at
    Deployments, so a refusal shows only in the events of the ReplicaSet.
wrong:
  - name: the quota alone
    steps:
      - kubectl -n workshop create quota allowance --hard=requests.cpu=1,requests.memory=1Gi
      - kubectl -n workshop scale deployment lathe --replicas=3
  - name: a quota on limits
    after_solution: true
    steps:
      - delete: resourcequota/allowance
      - kubectl -n workshop create quota allowance --hard=limits.cpu=1,limits.memory=1Gi
alternatives:
  - name: short names, and default limits that imply the requests
    steps:
      - apply: |
          apiVersion: v1
          kind: LimitRange
          metadata: {name: usual}
          spec: {limits: [{type: Container, default: {cpu: "0.1", memory: 64Mi}}]}
      - kubectl -n workshop create quota allowance --hard=cpu=1000m,memory=1024Mi
      - kubectl -n workshop scale deployment lathe --replicas=3
