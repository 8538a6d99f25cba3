title: Open a Service on every node
domain: networking
level: beginner
namespace: quayside
task: |
  The screens at the harbour are outside the cluster. They can reach the nodes, and are set to ask
  port 30042.

  Make the Service `timetable` in the namespace `quayside` answer on that port of every node. Pods use it
  too, so it must keep its cluster address and its port 80.
setup:
  - apply: |
      apiVersion: apps/v1
      kind: Deployment
      metadata: {name: timetable}
      spec:
        selector: {matchLabels: {app: timetable}}
        template:
          metadata: {labels: {app: timetable}}
          spec:
            containers: [{name: web, image: "hashicorp/http-echo:1.0", args: [-text=next sailing at noon]}]
      ---
      apiVersion: v1
      kind: Service
      metadata: {name: timetable}
      spec: {selector: {app: timetable}, ports: [{port: 80, targetPort: 5678}]}
  - wait: {request: "http://timetable"}
checks:
  - name: The Service has the node port
    object: service/timetable
    expect: self.spec.ports.exists(p, p.?nodePort.orValue(0) == 30042)
  - name: Nodes answer on it, with or without the pod
    all:
      - {request: "http://node01:30042", contains: next sailing}
      - {request: "http://controlplane:30042", from: {node: node01}, contains: next sailing}
  - name: Pods reach it as before
    guard: true
    all:
      - {object: service/timetable, expect: self.spec.clusterIP == before.spec.clusterIP}
      - {request: "http://timetable", contains: next sailing}
hints:
  - The type of a Service can be changed in place, with `kubectl edit` or `kubectl patch`.
  - The type NodePort alone gets a random port. See `kubectl explain service.spec.ports.nodePort`.
  - Try it with `minik8s ssh node01 -- curl -s controlplane:30042`.
solution:
  steps:
    - {patch: service/timetable, with: {spec: {type: NodePort, ports: [{port: 80, nodePort: 30042}]}}}
  why: |
    A NodePort Service is a ClusterIP Service with one more way in. Every node forwards the node port to
    the Service's pods, wherever they run. So three ports are in play: `nodePort` on the nodes, `port`
    on the cluster address, and `targetPort` in the pod.
wrong:
  - name: a random node port
    steps: [{patch: service/timetable, with: {spec: {type: NodePort}}}]
  - name: only nodes that have a pod answer
    after_solution: true
    steps: [{patch: service/timetable, with: {spec: {externalTrafficPolicy: Local}}}]
  - name: made again, with a new address
    steps:
      - delete: service/timetable
      - kubectl -n quayside create service nodeport timetable --tcp=80:5678 --node-port=30042
alternatives:
  - name: a load balancer, which has node ports too
    steps: [{patch: service/timetable, with: {spec: {type: LoadBalancer, ports: [{port: 80, nodePort: 30042}]}}}]
