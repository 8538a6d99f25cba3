title: Put a Service in front of a server outside Kubernetes
domain: networking
level: exam
namespace: weighbridge
task: |
  An old scale's server listens on port 9310 of the internal address of `node01`. Treat it as a machine
  that Kubernetes does not manage: the pod that stands in for it, in the namespace `weighbridge-yard`,
  is not yours to change.

  The Service `scale` in the namespace `weighbridge` was made for it, and has no selector. Without
  changing the Service, make `http://scale` reach that server. Use an EndpointSlice named `scale-yard`.
setup:
  - apply: |
      apiVersion: v1
      kind: Namespace
      metadata: {name: weighbridge-yard}
      ---
      apiVersion: v1
      kind: Pod
      metadata: {name: old-scale, namespace: weighbridge-yard}
      spec:
        nodeName: node01
        hostNetwork: true
        containers: [{name: scale, image: "hashicorp/http-echo:1.0", args: [-text=18 tonnes, -listen=:9310]}]
      ---
      apiVersion: v1
      kind: Service
      metadata: {name: scale}
      spec: {ports: [{name: readings, port: 80}]}
  - wait: {request: "http://node01:9310"}
checks:
  - name: The slice belongs to the Service and lists the server
    object: endpointslice/scale-yard
    with: {server: {object: pod/old-scale, namespace: weighbridge-yard}}
    expect:
      - self.metadata.labels['kubernetes.io/service-name'] == 'scale'
      - self.endpoints != null && self.endpoints.map(e, e.addresses[0]) == [server.status.hostIP]
  - {name: The Service reaches the server, points: 2, request: "http://scale", contains: 18 tonnes}
  - {name: The Service is unchanged, guard: true, object: service/scale, expect: self.spec == before.spec}
hints:
  - "`kubectl get nodes -o wide` has the address. `kubectl get endpointslice kubernetes -o yaml` is a slice to learn from."
  - A slice belongs to a Service by the label `kubernetes.io/service-name`, whatever its own name is.
  - A slice's port is matched with the Service's by name. Its number is the one that the server listens on.
solution:
  steps:
    - &address
      command: kubectl get node node01 -o 'jsonpath={.status.addresses[?(@.type=="InternalIP")].address}'
      save: ADDRESS
    - apply: |
        apiVersion: discovery.k8s.io/v1
        kind: EndpointSlice
        metadata:
          name: scale-yard
          labels: {kubernetes.io/service-name: scale}
        addressType: IPv4
        ports: [{name: readings, port: 9310}]
        endpoints: [{addresses: ["${ADDRESS}"]}]
  why: |
    Nodes route by EndpointSlices alone. A selector only asks a controller to write them; without one,
    they are yours to write, and may name any address that the nodes reach. Nothing probes such an
    endpoint, so it counts as ready until you say otherwise.
wrong:
  - name: a port without the name
    after_solution: true
    steps: [{patch: endpointslice/scale-yard, with: {ports: [{port: 9310}]}}]
  - name: no label
    after_solution: true
    steps: [kubectl -n weighbridge label endpointslice scale-yard kubernetes.io/service-name-]
  - name: the Service's port number
    after_solution: true
    steps: [{patch: endpointslice/scale-yard, with: {ports: [{name: readings, port: 80}]}}]
alternatives:
  - name: with conditions and a manager
    steps:
      - *address
      - apply: |
          apiVersion: discovery.k8s.io/v1
          kind: EndpointSlice
          metadata:
            name: scale-yard
            labels: {kubernetes.io/service-name: scale, endpointslice.kubernetes.io/managed-by: staff}
          addressType: IPv4
          ports: [{name: readings, port: 9310, protocol: TCP, appProtocol: http}]
          endpoints: [{addresses: ["${ADDRESS}"], conditions: {ready: true}}]
