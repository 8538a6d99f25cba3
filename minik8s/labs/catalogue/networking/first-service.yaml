title: Give a Deployment one address
domain: networking
level: beginner
namespace: bakehouse
task: |
  The Deployment `oven` in the namespace `bakehouse` serves HTTP, but its pods' addresses change
  whenever they are replaced.

  Create a ClusterIP Service `bread` there, so that `http://bread` (port 80) reaches all pods of
  `oven`, and no other pod. Find the port that they listen on yourself, and leave the pods as they are.
setup:
  - apply: |
      apiVersion: apps/v1
      kind: Deployment
      metadata: {name: oven}
      spec:
        replicas: 2
        selector: {matchLabels: {shop: bakehouse, app: oven}}
        template:
          metadata: {labels: {shop: bakehouse, app: oven}}
          spec:
            containers:
              - name: oven
                image: hashicorp/http-echo:1.0
                args: [-text=fresh bread, -listen=:8080]
                ports: [{name: http, containerPort: 8080}]
      ---
      apiVersion: v1
      kind: Pod
      metadata: {name: till, labels: {shop: bakehouse, app: till}}
      spec:
        containers: [{name: till, image: "hashicorp/http-echo:1.0", args: [-text=pay here, -listen=:8080]}]
  - wait: {objects: pods, where: ready(self), count: 3}
checks:
  - name: The Service has only a cluster address
    object: service/bread
    expect: [self.spec.type == 'ClusterIP', self.spec.clusterIP != 'None']
  - name: It leads to the pods of oven, and to no other
    objects: pods
    with: {svc: {object: service/bread}}
    expect:
      - self.exists(p, p.metadata.labels.app == 'oven')
      - >-
        self.all(p, svc.spec.selector.all(k, k in p.metadata.?labels.orValue({}) && p.metadata.labels[k] == svc.spec.selector[k])
        == p.metadata.name.startsWith('oven-'))
    show: svc.spec.?selector.orValue({})
  - {name: A request by name is answered, request: "http://bread", contains: fresh bread}
  - name: The pods were left as they were
    guard: true
    all:
      - {object: deployment/oven, expect: self.spec.template == before.spec.template}
      - {object: pod/till, kept: true}
hints:
  - "`kubectl -n bakehouse describe deployment oven` shows the pods' labels and their port."
  - A Service has two ports. Clients connect to `port`, and the pods listen on `targetPort`.
  - "`kubectl expose deployment` copies the Deployment's selector. It takes `--name`, `--port` and `--target-port`."
solution:
  steps: [kubectl -n bakehouse expose deployment oven --name=bread --port=80 --target-port=8080]
  why: |
    A Service knows nothing of Deployments: it has a label selector. A controller lists the ready pods
    that match in an EndpointSlice, and each node sends connections for the Service's address and port
    to the target port of one of them. See `kubectl -n bakehouse get endpointslices`.
wrong:
  - name: no target port
    steps: [kubectl -n bakehouse expose deployment oven --name=bread --port=80]
  - name: the pods' port as the Service's
    steps: [kubectl -n bakehouse expose deployment oven --name=bread]
  - name: the selector that create service makes up
    steps: ["kubectl -n bakehouse create service clusterip bread --tcp=80:8080"]
  - name: a selector that takes in the till
    steps: [kubectl -n bakehouse expose deployment oven --name=bread --port=80 --target-port=8080 --selector=shop=bakehouse]
alternatives:
  - name: one label, and the port by its name
    steps: [kubectl -n bakehouse expose deployment oven --name=bread --port=80 --target-port=http --selector=app=oven]
