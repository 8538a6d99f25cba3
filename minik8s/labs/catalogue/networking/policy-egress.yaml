title: Limit where a workload may connect
domain: networking
level: exam
namespace: payroll
task: |
  Create a NetworkPolicy `payslips` in the namespace `payroll`. Its pods with the label `app=payslips`
  may open only these connections:

  - to the cluster's DNS, on port 53 over UDP and TCP;
  - to the pods with the label `app=transfers` in the namespace `payroll-bank`, on the one port that
    `http://transfers.payroll-bank` needs.

  Other pods, and connections to the payslips pods, must not be affected.
setup:
  - apply: |
      apiVersion: v1
      kind: Namespace
      metadata: {name: payroll-bank}
      ---
      apiVersion: v1
      kind: Pod
      metadata: {name: transfers, namespace: payroll-bank, labels: {app: transfers}}
      spec:
        nodeName: node01
        containers:
          - {name: api, image: "hashicorp/http-echo:1.0", args: [-text=paid]}
          - {name: audit, image: "hashicorp/http-echo:1.0", args: [-text=audit trail, -listen=:9100]}
      ---
      apiVersion: v1
      kind: Service
      metadata: {name: transfers, namespace: payroll-bank}
      spec: {selector: {app: transfers}, ports: [{port: 80, targetPort: 5678}]}
      ---
      apiVersion: v1
      kind: Pod
      metadata: {name: loans, namespace: payroll-bank, labels: {app: loans}}
      spec:
        nodeName: node01
        containers: [{name: web, image: "hashicorp/http-echo:1.0", args: [-text=a loan]}]
      ---
      apiVersion: v1
      kind: Service
      metadata: {name: loans, namespace: payroll-bank}
      spec: {selector: {app: loans}, ports: [{name: http, port: 80, targetPort: 5678}]}
      ---
      apiVersion: v1
      kind: Pod
      metadata: {name: rehearsal, labels: {app: transfers}}
      spec:
        nodeName: node01
        containers:
          - {name: api, image: "hashicorp/http-echo:1.0", args: [-text=play money]}
          - {name: tunnel, image: "hashicorp/http-echo:1.0", args: [-text=not DNS, -listen=:53], securityContext: {runAsUser: 0}}
      ---
      apiVersion: v1
      kind: Pod
      metadata: {name: payslips, labels: {app: payslips}}
      spec: {nodeName: node01, containers: [{name: web, image: "nginx:1.27"}]}
  - wait: [{request: "http://transfers.payroll-bank"}, {request: "http://loans.payroll-bank"}, {objects: pods, each: ready(self)}]
checks:
  - name: Payslips resolves names and reaches transfers under the policy
    all:
      - {object: networkpolicy/payslips, expect: "'Egress' in self.spec.policyTypes"}
      - {request: "http://transfers.payroll-bank", from: &payslips {pod: payslips}, contains: paid}
      - {request: "tcp://10.96.0.10:53", from: *payslips}
  - name: It reaches nothing else
    points: 2
    all:
      - {request: "http://loans.payroll-bank", from: *payslips, arrives: false}
      - &rehearsal
        request: "http://{{ rehearsal.status.podIP }}:5678"
        with: {rehearsal: {object: pod/rehearsal}}
        from: *payslips
        arrives: false
      - {<<: *rehearsal, request: "tcp://{{ rehearsal.status.podIP }}:53"}
      - request: "http://{{ transfers.status.podIP }}:9100"
        with: {transfers: {object: pod/transfers, namespace: payroll-bank}}
        from: *payslips
        arrives: false
  - name: Nothing else is affected
    guard: true
    all:
      - {request: "http://loans.payroll-bank", from: {pod: rehearsal}}
      - {request: "http://{{ payslips.status.podIP }}", with: {payslips: {object: pod/payslips}}}
      - {request: "http://{{ rehearsal.status.podIP }}:5678", with: {rehearsal: {object: pod/rehearsal}}}
hints:
  - Every namespace has the label `kubernetes.io/metadata.name`. The DNS pods are in `kube-system`, with `k8s-app=kube-dns`.
  - A policy sees a connection after the Service's address and port have been replaced with the pod's.
  - >-
    `namespaceSelector` and `podSelector` in one entry of `to` must both hold; as two entries, either is
    enough. Write `policyTypes` yourself, because the default includes Ingress.
solution:
  steps:
    - apply: |
        apiVersion: networking.k8s.io/v1
        kind: NetworkPolicy
        metadata:
          name: payslips
        spec:
          podSelector: {matchLabels: {app: payslips}}
          policyTypes: [Egress]
          egress:
            - to:
                - namespaceSelector: {matchLabels: {kubernetes.io/metadata.name: kube-system}}
                  podSelector: {matchLabels: {k8s-app: kube-dns}}
              ports: [{protocol: UDP, port: 53}, {protocol: TCP, port: 53}]
            - to:
                - namespaceSelector: {matchLabels: {kubernetes.io/metadata.name: payroll-bank}}
                  podSelector: {matchLabels: {app: transfers}}
              ports: [{protocol: TCP, port: 5678}]
  why: |
    An egress policy cuts off all that it does not list, and that includes DNS. It knows pods and not
    Services, so the port to allow is the target port 5678, not 80. Replies to a connection that was
    allowed need no rule.
wrong:
  - name: the Service's port
    after_solution: true
    steps:
      - >-
        kubectl -n payroll patch networkpolicy payslips --type=json
        -p '[{"op": "replace", "path": "/spec/egress/1/ports/0/port", "value": 80}]'
  - name: no DNS
    after_solution: true
    steps:
      - >-
        kubectl -n payroll patch networkpolicy payslips --type=json -p '[{"op": "remove", "path": "/spec/egress/0"}]'
  - name: port 53 of anyone
    after_solution: true
    steps:
      - >-
        kubectl -n payroll patch networkpolicy payslips --type=json -p '[{"op": "remove", "path": "/spec/egress/0/to"}]'
  - name: the namespace or the label
    after_solution: true
    steps:
      - >-
        kubectl -n payroll patch networkpolicy payslips --type=json
        -p '[{"op": "add", "path": "/spec/egress/1/to/-", "value": {}},
        {"op": "move", "from": "/spec/egress/1/to/0/podSelector", "path": "/spec/egress/1/to/1/podSelector"}]'
  - name: the default policy types
    after_solution: true
    steps: [{patch: networkpolicy/payslips, with: {spec: {policyTypes: null}}}]
alternatives:
  - name: DNS by its namespace alone
    after_solution: true
    steps:
      - >-
        kubectl -n payroll patch networkpolicy payslips --type=json -p '[{"op": "remove", "path": "/spec/egress/0/to/0/podSelector"}]'
