title: Find out why one workload cannot resolve names
domain: troubleshooting
level: exam
namespace: embassy
needs: [dns]
task: |
  Since the namespace `embassy` was locked down, the pods of the Deployment `courier` cannot fetch
  `http://visas`. Other pods can.

  Make that work, by name. Apart from looking up names, those pods must be able to reach the `visas`
  pods and nothing else, in this namespace or any other. Do not change the Deployment.
setup:
  - apply: |
      apiVersion: apps/v1
      kind: Deployment
      metadata: {name: courier}
      spec:
        selector: {matchLabels: {app: courier}}
        template:
          metadata: {labels: {app: courier}}
          spec:
            terminationGracePeriodSeconds: 1
            containers: [{name: courier, image: "busybox:1.36", command: [sleep, infinity]}]
      ---
      apiVersion: v1
      kind: Pod
      metadata: {name: visas, labels: {app: visas}}
      spec:
        containers: [{name: visas, image: "hashicorp/http-echo:1.0", args: [-text=Visa granted]}]
      ---
      apiVersion: v1
      kind: Service
      metadata: {name: visas}
      spec: {selector: {app: visas}, ports: [{port: 80, targetPort: 5678}]}
      ---
      apiVersion: v1
      kind: Pod
      metadata: {name: cables, labels: {app: cables}}
      spec:
        containers: [{name: cables, image: "hashicorp/http-echo:1.0", args: [-text=For the ambassador only]}]
      ---
      apiVersion: networking.k8s.io/v1
      kind: NetworkPolicy
      metadata: {name: courier-egress}
      spec:
        podSelector: {matchLabels: {app: courier}}
        policyTypes: [Egress]
        egress:
          - to: [{podSelector: {matchLabels: {app: visas}}}]
            ports: [{port: 5678}]
          - to: [{podSelector: {matchLabels: {k8s-app: kube-dns}}}]
            ports: [{port: 53}]
  - wait: {objects: pods, count: 3, each: ready(self)}
checks:
  - {name: The courier fetches a visa by name, request: "http://visas", from: {pod: deployment/courier}, contains: granted}
  - name: It reaches nothing else
    guard: true
    all:
      - request: "tcp://{{ cables.status.podIP }}:5678"
        with: {cables: {object: pod/cables}}
        from: {pod: deployment/courier}
        arrives: false
      - request: "tcp://{{ dns.spec.clusterIP }}:9153"
        with: {dns: {object: service/kube-dns, namespace: kube-system}}
        from: {pod: deployment/courier}
        arrives: false
  - {name: The Deployment is as it was, guard: true, object: deployment/courier, expect: self.spec.template.spec == before.spec.template.spec}
hints:
  - >-
    With `kubectl -n embassy exec deployment/courier -- wget -qO- -T 2 visas`, try the name and then the
    Service's address. What differs?
  - Read `kubectl -n embassy describe networkpolicy`. Where do the DNS pods run, and which protocol does a query use?
  - >-
    A `podSelector` alone means pods of the policy's own namespace, and a port without a `protocol` means
    TCP. Every namespace has the label `kubernetes.io/metadata.name`.
solution:
  steps:
    - apply: |
        apiVersion: networking.k8s.io/v1
        kind: NetworkPolicy
        metadata:
          name: courier-egress
        spec:
          podSelector:
            matchLabels: {app: courier}
          policyTypes: [Egress]
          egress:
            - to:
                - podSelector:
                    matchLabels: {app: visas}
              ports: [{port: 5678}]
            - to:
                - namespaceSelector:
                    matchLabels: {kubernetes.io/metadata.name: kube-system}
                  podSelector:
                    matchLabels: {k8s-app: kube-dns}
              ports: [{port: 53, protocol: UDP}, {port: 53, protocol: TCP}]
  why: |
    Once an egress policy selects a pod, even its DNS queries need a rule. The one that was there
    matched nothing, twice over: it looked for the DNS pods in `embassy`, and it allowed TCP, while
    queries go by UDP. A namespace selector and a pod selector in one entry of `to` must both match.
wrong:
  - {name: the policy deleted, steps: [delete: networkpolicy/courier-egress]}
  - name: only the namespace
    steps:
      - >-
        kubectl -n embassy patch networkpolicy courier-egress --type=json
        -p '[{"op": "add", "path": "/spec/egress/1/to/0/namespaceSelector", "value": {}}]'
  - name: only the protocol
    steps:
      - >-
        kubectl -n embassy patch networkpolicy courier-egress --type=json
        -p '[{"op": "add", "path": "/spec/egress/1/ports/0/protocol", "value": "UDP"}]'
  - name: all of kube-system, on every port
    steps:
      - >-
        kubectl -n embassy patch networkpolicy courier-egress --type=json -p '[{"op": "add", "path": "/spec/egress/-",
        "value": {"to": [{"namespaceSelector": {"matchLabels": {"kubernetes.io/metadata.name": "kube-system"}}}]}}]'
alternatives:
  - name: a second policy, for UDP port 53 anywhere
    steps:
      - apply: |
          apiVersion: networking.k8s.io/v1
          kind: NetworkPolicy
          metadata: {name: courier-dns}
          spec:
            podSelector: {matchLabels: {app: courier}}
            policyTypes: [Egress]
            egress: [{ports: [{port: 53, protocol: UDP}]}]
