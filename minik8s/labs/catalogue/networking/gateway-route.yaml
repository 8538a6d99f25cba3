title: Open a Gateway and attach a route
domain: networking
level: intermediate
namespace: tramway
task: |
  In the namespace `tramway`, create:

  - a Gateway `depot` of the class `nginx`, which listens for HTTP on port 8080;
  - an HTTPRoute `trams`, attached to it, for the host `trams.test` only. Paths under `/live` go to the
    Service `positions`, and all others to the Service `map`.

  `kubectl -n tramway get gateway` shows the address at which you can try it from a node.
setup:
  - apply: |
      apiVersion: v1
      kind: Pod
      metadata: {name: map, labels: {app: map}}
      spec:
        nodeName: node01
        containers: [{name: web, image: "hashicorp/http-echo:1.0", args: [-text=the route map]}]
      ---
      apiVersion: v1
      kind: Service
      metadata: {name: map}
      spec: {selector: {app: map}, ports: [{name: http, port: 80, targetPort: 5678}]}
      ---
      apiVersion: v1
      kind: Pod
      metadata: {name: positions, labels: {app: positions}}
      spec:
        nodeName: node01
        containers: [{name: web, image: "hashicorp/http-echo:1.0", args: [-text=live positions]}]
      ---
      apiVersion: v1
      kind: Service
      metadata: {name: positions}
      spec: {selector: {app: positions}, ports: [{name: http, port: 9000, targetPort: 5678}]}
  - wait: [{request: "http://map"}, {request: "http://positions:9000"}]
checks:
  - name: The Gateway listens
    object: gateway/depot
    expect:
      - self.spec.listeners.exists(l, l.port == 8080 && l.protocol == 'HTTP')
      - condition(self, 'Programmed')
  - name: Paths under /live go to positions
    all:
      - {object: httproute/trams}
      - &live
        request: "http://{{ depot.status.addresses[0].value }}:8080/live/line/7"
        with: {depot: {object: gateway/depot}}
        headers: {Host: trams.test}
        contains: live positions
  - name: Other paths go to the map, for that host only
    all:
      - {<<: *live, request: "http://{{ depot.status.addresses[0].value }}:8080/stops", contains: the route map}
      - {<<: *live, headers: {Host: buses.test}, contains: [], status: 404}
hints:
  - kubectl has no `create` for these kinds. See `kubectl explain gateway.spec.listeners` and `kubectl explain httproute.spec`.
  - A route names its Gateway in `parentRefs`. Each rule has `matches` and `backendRefs`, with the Service's port.
  - If a request fails, `kubectl -n tramway describe httproute trams` says whether the route was accepted.
solution:
  steps:
    - apply: |
        apiVersion: gateway.networking.k8s.io/v1
        kind: Gateway
        metadata:
          name: depot
        spec:
          gatewayClassName: nginx
          listeners: [{name: http, protocol: HTTP, port: 8080}]
        ---
        apiVersion: gateway.networking.k8s.io/v1
        kind: HTTPRoute
        metadata:
          name: trams
        spec:
          parentRefs: [{name: depot}]
          hostnames: [trams.test]
          rules:
            - matches: [{path: {type: PathPrefix, value: /live}}]
              backendRefs: [{name: positions, port: 9000}]
            - backendRefs: [{name: map, port: 80}]
  why: |
    The Gateway API splits an Ingress in two. A Gateway is an address with ports, which whoever runs the
    cluster owns; routes belong to the applications, and attach themselves to it. A rule without `matches`
    takes every path, and the longest prefix wins.
wrong:
  - name: any host
    after_solution: true
    steps: [&any-host 'kubectl -n tramway patch httproute trams --type=merge -p ''{"spec": {"hostnames": null}}''']
  - name: the pods' port
    after_solution: true
    steps:
      - >-
        kubectl -n tramway patch httproute trams --type=json
        -p '[{"op": "replace", "path": "/spec/rules/0/backendRefs/0/port", "value": 5678}]'
  - name: the class as the parent
    after_solution: true
    steps:
      - >-
        kubectl -n tramway patch httproute trams --type=merge -p '{"spec": {"parentRefs": [{"name": "nginx"}]}}'
alternatives:
  - name: the host on the listener
    after_solution: true
    steps:
      - *any-host
      - >-
        kubectl -n tramway patch gateway depot --type=json
        -p '[{"op": "add", "path": "/spec/listeners/0/hostname", "value": "trams.test"}]'
