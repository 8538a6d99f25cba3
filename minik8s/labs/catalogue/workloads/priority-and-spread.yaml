title: Make room for an urgent workload, one pod to a node
domain: workloads
level: exam
namespace: dispatch
needs: [node02]
monopolises: [priorities, node01]
task: |
  In the namespace `dispatch`, the Deployment `reports` has filled both workers, and the two pods
  of `alarms` are Pending.

  1. Create a PriorityClass `dispatch-urgent` whose value is one more than that of the highest
     class that does not start with `system-`. It must not become the default.
  2. Have `alarms` use it, so that both of its pods run.
  3. Make sure that two pods of `alarms` can never be placed on the same node.

  Leave `reports`, and the requests of `alarms`, as they are.
setup:
  - apply: |
      apiVersion: scheduling.k8s.io/v1
      kind: PriorityClass
      metadata: {name: dispatch-routine}
      value: 4200
      ---
      apiVersion: scheduling.k8s.io/v1
      kind: PriorityClass
      metadata: {name: dispatch-spare}
      value: 900
      ---
      apiVersion: apps/v1
      kind: Deployment
      metadata: {name: reports}
      spec:
        replicas: 4
        selector: {matchLabels: {app: reports}}
        template:
          metadata: {labels: {app: reports}}
          spec:
            priorityClassName: dispatch-routine
            containers: [{name: reports, image: "nginx:1.27", resources: {requests: {cpu: 1600m}}}]
  - wait: {objects: pods, where: has(self.spec.nodeName), count: 4}
  - apply: |
      apiVersion: apps/v1
      kind: Deployment
      metadata: {name: alarms}
      spec:
        replicas: 2
        strategy: {type: Recreate}
        selector: {matchLabels: {app: alarms}}
        template:
          metadata: {labels: {app: alarms}}
          spec:
            containers: [{name: alarms, image: "nginx:1.27", resources: {requests: {cpu: "1"}}}]
checks:
  - name: The class outranks the others by one
    object: priorityclass/dispatch-urgent
    expect: [self.value == 4201, "!self.?globalDefault.orValue(false)"]
  - name: Both alarms run with that priority
    objects: pods
    selector: app=alarms
    count: 2
    each: [self.spec.priorityClassName == 'dispatch-urgent', ready(self)]
  - name: Two alarms can never share a node
    object: deployment/alarms
    expect: >-
      self.spec.template.spec.affinity.podAntiAffinity.requiredDuringSchedulingIgnoredDuringExecution.exists(t,
        t.topologyKey == 'kubernetes.io/hostname' && (t.labelSelector.?matchLabels.app.orValue('') == 'alarms'
        || t.labelSelector.?matchExpressions.orValue([]).exists(e, e.operator == 'In' && 'alarms' in e.values)))
      || self.spec.template.spec.containers[0].ports.exists(p, has(p.hostPort))
  - name: The reports and the requests are unchanged
    guard: true
    all:
      - {object: deployment/reports, expect: self.spec == before.spec, show: "string(self.spec.replicas) + ' replicas'"}
      - {object: deployment/alarms, expect: "self.spec.template.spec.containers[0].resources.requests.cpu == '1'"}
hints:
  - "`kubectl get priorityclasses` shows the values, and `kubectl create priorityclass` makes one."
  - The class goes into the pod template, as `priorityClassName`.
  - >-
    A spread constraint only evens pods out, and a preferred rule may be broken. "Never" takes a required
    `podAntiAffinity` against the pods' own label, with the topology key `kubernetes.io/hostname`.
solution:
  steps:
    - kubectl create priorityclass dispatch-urgent --value=4201
    - patch: deployment/alarms
      with:
        spec:
          template:
            spec:
              priorityClassName: dispatch-urgent
              affinity:
                podAntiAffinity:
                  requiredDuringSchedulingIgnoredDuringExecution:
                    - {topologyKey: kubernetes.io/hostname, labelSelector: {matchLabels: {app: alarms}}}
  why: |
    When a pod fits nowhere, the scheduler looks for a node where evicting pods of lower priority
    would make room, and evicts as few as it can. The anti-affinity rules out the node that already has
    an alarm, so each worker loses one report. Their replacements wait, since they outrank nobody.
wrong:
  - name: priority alone
    steps:
      - kubectl create priorityclass dispatch-urgent --value=4201
      - {patch: deployment/alarms, with: {spec: {template: {spec: {priorityClassName: dispatch-urgent}}}}}
  - name: the reports scaled down
    after_solution: true
    steps: [kubectl -n dispatch scale deployment reports --replicas=2]
alternatives:
  - name: the rule as an expression
    steps:
      - kubectl create priorityclass dispatch-urgent --value=4201
      - patch: deployment/alarms
        with:
          spec:
            template:
              spec:
                priorityClassName: dispatch-urgent
                affinity:
                  podAntiAffinity:
                    requiredDuringSchedulingIgnoredDuringExecution:
                      - topologyKey: kubernetes.io/hostname
                        labelSelector: {matchExpressions: [{key: app, operator: In, values: [alarms]}]}
