title: Bring the cluster's DNS back
domain: troubleshooting
level: exam
namespace: lighthouse
monopolises: [dns]
task: |
  Since last night's maintenance, no pod can reach any Service by its name. Addresses still work.
  You can see it with `kubectl -n lighthouse exec keeper -- wget -qO- -T 2 beacon`.

  Make the names of Services resolve again for every pod in the cluster, with both replicas of the
  DNS server running.
setup:
  - apply: |
      apiVersion: v1
      kind: Pod
      metadata: {name: beacon, labels: {app: beacon}}
      spec:
        containers: [{name: beacon, image: "hashicorp/http-echo:1.0", args: [-text=Two flashes every ten seconds]}]
      ---
      apiVersion: v1
      kind: Service
      metadata: {name: beacon}
      spec: {selector: {app: beacon}, ports: [{port: 80, targetPort: 5678}]}
      ---
      apiVersion: v1
      kind: Pod
      metadata: {name: keeper}
      spec:
        terminationGracePeriodSeconds: 1
        containers: [{name: keeper, image: "busybox:1.36", command: [sleep, infinity]}]
  - {patch: deployment/coredns, namespace: kube-system, with: {spec: {replicas: 0}}}
  - wait: {objects: pods, namespace: kube-system, selector: k8s-app=kube-dns, count: 0}
  - patch: configmap/coredns
    namespace: kube-system
    with:
      data:
        Corefile: |
          .:53 {
              errors
              health
              ready
              kubernets cluster.local in-addr.arpa ip6.arpa {
                 pods insecure
                 fallthrough in-addr.arpa ip6.arpa
                 ttl 30
              }
              prometheus :9153
              forward . /etc/resolv.conf
              cache 30
              loop
              reload
              loadbalance
          }
  - {patch: deployment/coredns, namespace: kube-system, with: {spec: {replicas: 2}}}
  - {patch: service/kube-dns, namespace: kube-system, with: {spec: {selector: {k8s-app: coredns}}}}
checks:
  - name: Both DNS servers run
    all:
      - {object: deployment/coredns, namespace: kube-system, expect: self.status.readyReplicas >= 2}
      - {request: "tcp://localhost:53", from: {pod: deployment/coredns, namespace: kube-system}}
  - name: A new pod finds Services by name
    all:
      - {request: "http://beacon", contains: Two flashes}
      - {request: "tcp://kubernetes.default.svc.cluster.local:443"}
hints:
  - >-
    Follow a query's way. A pod asks the address in its /etc/resolv.conf, which is the Service `kube-dns` in
    `kube-system`, which leads to the `coredns` pods. Start with those pods and their logs.
  - >-
    Their configuration is the ConfigMap `coredns`. Once it is right, `kubectl -n kube-system rollout restart
    deployment coredns` spares you the wait for their next restart.
  - If the pods run and names still fail, see whether the Service `kube-dns` has endpoints.
solution:
  steps:
    - &corefile
      apply: |
        apiVersion: v1
        kind: ConfigMap
        metadata: {name: coredns, namespace: kube-system}
        data:
          Corefile: |
            .:53 {
                errors
                health
                ready
                kubernetes cluster.local in-addr.arpa ip6.arpa {
                   pods insecure
                   fallthrough in-addr.arpa ip6.arpa
                   ttl 30
                }
                prometheus :9153
                forward . /etc/resolv.conf
                cache 30
                loop
                reload
                loadbalance
            }
    - &restart kubectl -n kube-system rollout restart deployment coredns
    - &selector kubectl -n kube-system set selector service kube-dns k8s-app=kube-dns
  why: |
    Cluster DNS is an ordinary Deployment behind an ordinary Service, and each had a fault. The Corefile
    had `kubernets` for `kubernetes`, and CoreDNS does not start with a plugin that it does not know.
    The Service selected `k8s-app=coredns`, while the pods have the label `k8s-app=kube-dns`, a name
    kept from the server that CoreDNS replaced.
wrong:
  - {name: only the Corefile, steps: [*corefile, *restart]}
  - {name: only the Service, steps: [*selector, *restart]}
  - name: the line that it complains of deleted
    steps:
      - {patch: configmap/coredns, namespace: kube-system, with: {data: {Corefile: ".:53 {\n ready\n forward . /etc/resolv.conf\n}\n"}}}
      - *restart
      - *selector
alternatives:
  - name: a short Corefile, and the pods deleted
    steps:
      - {patch: configmap/coredns, namespace: kube-system, with: {data: {Corefile: ".:53 {\n kubernetes cluster.local\n}\n"}}}
      - kubectl -n kube-system delete pods -l k8s-app=kube-dns --wait=false
      - *selector
