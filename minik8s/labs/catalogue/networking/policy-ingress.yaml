title: Close a namespace, and let one client in
domain: networking
level: intermediate
namespace: pharmacy
task: |
  Any pod in the cluster can reach any pod in the namespace `pharmacy`. Write NetworkPolicies so that:

  - pods of `pharmacy` with the label `app=counter` reach those with `app=cabinet` on TCP port 8080;
  - no other connection from a pod reaches any pod in `pharmacy`, including pods that are made later.

  Do not restrict outgoing connections, and leave the pods and their labels as they are.
setup:
  - apply: |
      apiVersion: v1
      kind: Pod
      metadata: {name: cabinet, labels: {app: cabinet}}
      spec:
        nodeName: node01
        containers:
          - {name: stock, image: "hashicorp/http-echo:1.0", args: [-text=aspirin, -listen=:8080]}
          - {name: admin, image: "hashicorp/http-echo:1.0", args: [-text=unlocked, -listen=:9090]}
      ---
      apiVersion: v1
      kind: Service
      metadata: {name: cabinet}
      spec: {selector: {app: cabinet}, ports: [{name: stock, port: 8080}, {name: admin, port: 9090}]}
      ---
      apiVersion: v1
      kind: Pod
      metadata: {name: counter, labels: {app: counter}}
      spec: {nodeName: node01, containers: [{name: web, image: "nginx:1.27"}]}
      ---
      apiVersion: v1
      kind: Pod
      metadata: {name: safe}
      spec:
        nodeName: node01
        containers: [{name: web, image: "hashicorp/http-echo:1.0", args: [-text=the takings, -listen=:8080]}]
  - wait: [{request: "http://cabinet:9090"}, {objects: pods, each: ready(self)}]
checks:
  - name: The counter reaches the cabinet on port 8080 only
    all:
      - &allowed {request: "http://cabinet:8080", from: {pod: counter}, contains: aspirin}
      - {request: "http://cabinet:9090", from: {pod: counter}, arrives: false}
  - name: No one else reaches the cabinet
    all:
      - *allowed
      - {request: "http://cabinet:8080", from: {labels: {app: visitor}}, arrives: false}
      - {request: "http://cabinet.pharmacy:8080", from: {namespace: default, labels: {app: counter}}, arrives: false}
  - name: Every other pod is closed, whatever its labels
    all:
      - {request: "http://{{ counter.status.podIP }}", with: {counter: {object: pod/counter}}, arrives: false}
      - {request: "http://{{ safe.status.podIP }}:8080", with: {safe: {object: pod/safe}}, from: {pod: counter}, arrives: false}
      - objects: networkpolicies
        where: >-
          !has(self.spec.podSelector.matchLabels)
          && self.spec.podSelector.?matchExpressions.orValue([]).all(e, e.operator == 'NotIn')
  - name: The pods are as they were, and may call out
    guard: true
    all:
      - {object: pod/cabinet, kept: true, expect: [ready(self), self.metadata.labels == before.metadata.labels]}
      - {object: pod/counter, kept: true, expect: [ready(self), self.metadata.labels == before.metadata.labels]}
      - {object: pod/safe, kept: true}
      - {request: "tcp://kubernetes.default:443", from: {pod: counter}}
hints:
  - A pod is open until some policy selects it. From then on, it accepts only what one of its policies allows.
  - Use two policies. One selects every pod, with an empty `podSelector`, and allows nothing.
  - In the other, `from` and `ports` belong to one rule. With a dash before each they are two rules, and either is enough.
solution:
  steps:
    - &closed
      apply: |
        apiVersion: networking.k8s.io/v1
        kind: NetworkPolicy
        metadata:
          name: closed
        spec:
          podSelector: {}
          policyTypes: [Ingress]
    - &opening
      apply: |
        apiVersion: networking.k8s.io/v1
        kind: NetworkPolicy
        metadata:
          name: counter-to-cabinet
        spec:
          podSelector: {matchLabels: {app: cabinet}}
          policyTypes: [Ingress]
          ingress:
            - from: [{podSelector: {matchLabels: {app: counter}}}]
              ports: [{protocol: TCP, port: 8080}]
  why: |
    Policies never deny. Selecting a pod isolates it, and the rules of all its policies are then added up.
    The empty selector isolates the whole namespace, now and later, and the second policy opens one door.
    A `podSelector` under `from`, with no `namespaceSelector`, means pods of the policy's own namespace.
wrong:
  - {name: only the cabinet is closed, steps: [*opening]}
  - {name: closed to the counter too, steps: [*closed]}
  - name: one policy, which opens every pod to the counter
    steps: [*opening, {patch: networkpolicy/counter-to-cabinet, with: {spec: {podSelector: {matchLabels: null}}}}]
  - name: the source and the port as two rules
    after_solution: true
    steps:
      - patch: networkpolicy/counter-to-cabinet
        with: {spec: {ingress: [{from: [{podSelector: {matchLabels: {app: counter}}}]}, {ports: [{port: 8080}]}]}}
  - name: counters of every namespace
    after_solution: true
    steps:
      - patch: networkpolicy/counter-to-cabinet
        with: {spec: {ingress: [{from: [{namespaceSelector: {}, podSelector: {matchLabels: {app: counter}}}], ports: [{port: 8080}]}]}}
alternatives:
  - name: the first policy selects only the rest
    after_solution: true
    steps:
      - patch: networkpolicy/closed
        with: {spec: {podSelector: {matchExpressions: [{key: app, operator: NotIn, values: [cabinet]}]}}}
  - name: the namespace spelled out, and an expression
    after_solution: true
    steps:
      - patch: networkpolicy/counter-to-cabinet
        with:
          spec:
            ingress:
              - ports: [{port: 8080}]
                from:
                  - namespaceSelector: {matchLabels: {kubernetes.io/metadata.name: pharmacy}}
                    podSelector: {matchExpressions: [{key: app, operator: In, values: [counter]}]}
