title: Route by host and path with an Ingress
domain: networking
level: intermediate
namespace: museum
needs: [default-ingress-class]
task: |
  Create an Ingress `museum` in the namespace `museum`, of the class `nginx`, for the host `museum.test`:

  - `/tickets`, and everything below it, goes to the Service `tickets`;
  - every other path goes to the Service `gallery`.

  It must not catch requests for other hosts. The Ingress controller listens at 192.0.2.1, so you can try
  `minik8s ssh node01 -- curl -s -H Host:museum.test 192.0.2.1/tickets`.
setup:
  - apply: |
      apiVersion: v1
      kind: Pod
      metadata: {name: gallery, labels: {app: gallery}}
      spec:
        nodeName: node01
        containers: [{name: web, image: "hashicorp/http-echo:1.0", args: [-text=the gallery]}]
      ---
      apiVersion: v1
      kind: Service
      metadata: {name: gallery}
      spec: {selector: {app: gallery}, ports: [{name: http, port: 80, targetPort: 5678}]}
      ---
      apiVersion: v1
      kind: Pod
      metadata: {name: tickets, labels: {app: tickets}}
      spec:
        nodeName: node01
        containers: [{name: web, image: "hashicorp/http-echo:1.0", args: [-text=the ticket desk]}]
      ---
      apiVersion: v1
      kind: Service
      metadata: {name: tickets}
      spec: {selector: {app: tickets}, ports: [{name: http, port: 8080, targetPort: 5678}]}
  - wait: [{request: "http://gallery"}, {request: "http://tickets:8080"}]
checks:
  - name: The ticket desk gets /tickets and what is below it
    all:
      - {request: "http://192.0.2.1/tickets", headers: &host {Host: museum.test}, contains: the ticket desk}
      - {request: "http://192.0.2.1/tickets/family/2", headers: *host, contains: the ticket desk}
  - name: The gallery gets the rest
    all:
      - {request: "http://192.0.2.1/", headers: *host, contains: the gallery}
      - {request: "http://192.0.2.1/rooms/4", headers: *host, contains: the gallery}
  - name: The Ingress catches no other host
    all:
      - {object: ingress/museum, expect: "self.spec.rules.all(r, r.?host.orValue('') == 'museum.test')"}
      - {run: "curl -sS -m 1 -H Host:zoo.test 192.0.2.1/ 192.0.2.1/tickets", lacks: [the gallery, the ticket desk]}
hints:
  - An Ingress names a Service's `port`, not the pods'. The two Services differ in it.
  - "`kubectl create ingress --help` has examples. Look at the `pathType` that it writes, with `--dry-run=client -o yaml`."
  - In a `--rule`, a path that ends in `*` is a Prefix. Any other is Exact.
solution:
  steps:
    - kubectl -n museum create ingress museum --class=nginx --rule='museum.test/tickets*=tickets:8080' --rule='museum.test/*=gallery:80'
  why: |
    An Ingress is only a table, which the controller of its class turns into a proxy's configuration.
    The proxy picks the rules by the request's Host header, and of those the longest path that matches,
    so their order does not count. A Prefix matches whole elements of the path.
wrong:
  - name: exact paths
    steps: ["kubectl -n museum create ingress museum --rule=museum.test/tickets=tickets:8080 --rule=museum.test/=gallery:80"]
  - name: port 80 for both
    steps: ["kubectl -n museum create ingress museum --rule=museum.test/tickets*=tickets:80 --rule=museum.test/*=gallery:80"]
  - name: no host
    steps: ["kubectl -n museum create ingress museum --rule=/tickets*=tickets:8080 --rule=/*=gallery:80"]
alternatives:
  - name: the default class, ports by name, and the other order
    steps: ["kubectl -n museum create ingress museum --rule=museum.test/*=gallery:http --rule=museum.test/tickets*=tickets:http"]
