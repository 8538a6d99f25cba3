title: Place pods that fit no node
domain: troubleshooting
level: exam
namespace: foundry
task: |
  Both pods of the Deployment `smelter` in the namespace `foundry` are Pending. Get them running.

  Each needs 50 millicores of CPU and 64Mi of memory, and must request just that. The scheduler
  must be allowed to put them only on nodes that have the label `foundry.example/furnace`. Do not
  change any node.
setup:
  - {patch: node/node01, with: {metadata: {labels: {foundry.example/furnace: induction}}}}
  - apply: |
      apiVersion: apps/v1
      kind: Deployment
      metadata: {name: smelter}
      spec:
        replicas: 2
        selector: {matchLabels: {app: smelter}}
        template:
          metadata: {labels: {app: smelter}}
          spec:
            affinity:
              nodeAffinity:
                requiredDuringSchedulingIgnoredDuringExecution:
                  nodeSelectorTerms:
                    - matchExpressions: [{key: foundry.example/furnace, operator: In, values: [coke, arc]}]
            containers: [{name: smelter, image: "nginx:1.27", resources: {requests: {cpu: "50", memory: 64Mi}}}]
checks:
  - name: The pods request what they need
    object: deployment/smelter
    expect:
      - quantity(self.spec.template.spec.containers[0].resources.requests.cpu).compareTo(quantity('50m')) == 0
      - quantity(self.spec.template.spec.containers[0].resources.requests.memory).compareTo(quantity('64Mi')) == 0
  - name: Two pods run, and may run only beside a furnace
    points: 2
    all:
      - {objects: pods, selector: app=smelter, count: 2, each: [ready(self), self.spec.nodeName == 'node01']}
      - object: deployment/smelter
        expect:
          - "!has(self.spec.template.spec.nodeName)"
          - >-
            'foundry.example/furnace' in self.spec.template.spec.?nodeSelector.orValue({})
            || self.spec.template.spec.affinity.nodeAffinity.requiredDuringSchedulingIgnoredDuringExecution
              .nodeSelectorTerms.all(term, term.matchExpressions.exists(e,
                e.key == 'foundry.example/furnace' && e.operator in ['In', 'Exists']))
  - name: The nodes have the labels that they had
    guard: true
    objects: nodes
    selector: foundry.example/furnace
    count: 1
    each: [self.metadata.name == 'node01', "self.metadata.labels['foundry.example/furnace'] == 'induction'"]
hints:
  - The FailedScheduling event in `kubectl -n foundry describe pod` gives one reason for each node, the first it met.
  - Compare the pod's affinity with `kubectl get nodes -L foundry.example/furnace`. Then read the new pod's event.
  - "`cpu: 50` is fifty whole cores. Millicores end in `m`."
solution:
  steps:
    - &affinity
      patch: deployment/smelter
      with:
        spec:
          template:
            spec:
              affinity:
                nodeAffinity:
                  requiredDuringSchedulingIgnoredDuringExecution:
                    nodeSelectorTerms: [{matchExpressions: [{key: foundry.example/furnace, operator: Exists}]}]
    - &cpu kubectl -n foundry set resources deployment/smelter --requests=cpu=50m
  why: |
    The affinity listed two kinds of furnace, and the only node with the label has a third. `Exists`
    accepts any value. Behind that lay a request for 50 cores, on nodes that have 4. The scheduler
    stops at the first filter that a node fails, so "Insufficient cpu" showed only once the affinity
    matched.
wrong:
  - {name: only the affinity, steps: [*affinity]}
  - name: the affinity deleted
    steps: [*cpu, &anywhere {patch: deployment/smelter, with: {spec: {template: {spec: {affinity: null}}}}}]
  - name: the node relabelled
    steps: [*cpu, kubectl label node node01 foundry.example/furnace=arc --overwrite]
  - name: the requests deleted
    steps:
      - *affinity
      - {patch: deployment/smelter, with: {spec: {template: {spec: {containers: [{name: smelter, resources: null}]}}}}}
alternatives:
  - name: a node selector, and a fraction of a core
    steps:
      - *anywhere
      - {patch: deployment/smelter, with: {spec: {template: {spec: {nodeSelector: {foundry.example/furnace: induction}}}}}}
      - kubectl -n foundry set resources deployment/smelter --requests=cpu=0.05
