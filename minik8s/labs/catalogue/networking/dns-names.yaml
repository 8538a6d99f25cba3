title: Find a Service that has moved to another namespace
domain: networking
level: intermediate
namespace: herbarium
task: |
  The Service `species` has moved from the namespace `herbarium` to `herbarium-data`. Two of its
  clients stayed in `herbarium`, and have lost it.

  1. The Deployment `labeller` takes the address from its variable `SPECIES_URL`. Set that to a URL
     with the Service's DNS name, in a form that works from any namespace.
  2. The pod `scanner` has `http://plants` built in, and must not be changed or replaced. Make the name
     `plants` in `herbarium` a DNS alias of the Service.
setup:
  - apply: |
      apiVersion: v1
      kind: Namespace
      metadata: {name: herbarium-data}
      ---
      apiVersion: v1
      kind: Pod
      metadata: {name: species, namespace: herbarium-data, labels: {app: species}}
      spec:
        nodeName: node01
        containers: [{name: api, image: "hashicorp/http-echo:1.0", args: [-text=Bellis perennis]}]
      ---
      apiVersion: v1
      kind: Service
      metadata: {name: species, namespace: herbarium-data}
      spec: {selector: {app: species}, ports: [{port: 80, targetPort: 5678}]}
      ---
      apiVersion: apps/v1
      kind: Deployment
      metadata: {name: labeller}
      spec:
        selector: {matchLabels: {app: labeller}}
        template:
          metadata: {labels: {app: labeller}}
          spec:
            terminationGracePeriodSeconds: 1
            containers:
              - name: labeller
                image: busybox:1.36
                command: [sh, -c, 'while true; do wget -qO- -T 2 "$SPECIES_URL"; sleep 30; done']
                env: [{name: SPECIES_URL, value: "http://species"}]
      ---
      apiVersion: v1
      kind: Pod
      metadata: {name: scanner}
      spec:
        nodeName: node01
        containers:
          - {name: scanner, image: "busybox:1.36", command: [sh, -c, 'while true; do wget -qO- -T 2 http://plants; sleep 30; done']}
  - wait: [{request: "http://species.herbarium-data"}, {objects: pods, where: ready(self), count: 2}]
checks:
  - name: The labeller reaches the Service by its DNS name
    pod: deployment/labeller
    run: echo "$SPECIES_URL"; wget -qO- -T 1 "$SPECIES_URL"
    contains: [species.herbarium-data, Bellis perennis]
  - name: The scanner reaches it through an alias
    all:
      - {object: service/plants, expect: self.spec.type == 'ExternalName'}
      - {request: "http://plants", from: {pod: scanner}, contains: Bellis perennis}
  - {name: The scanner was kept, guard: true, object: pod/scanner, kept: true}
hints:
  - "`kubectl -n herbarium exec scanner -- cat /etc/resolv.conf` shows what is tried after a short name."
  - A Service's full name is `NAME.NAMESPACE.svc.cluster.local`. `kubectl set env` changes a variable.
  - A Service of type ExternalName is an alias. No search path is tried on its target, so that must be a full name.
solution:
  steps:
    - &variable kubectl -n herbarium set env deployment/labeller SPECIES_URL=http://species.herbarium-data.svc.cluster.local
    - &alias kubectl -n herbarium create service externalname plants --external-name=species.herbarium-data.svc.cluster.local
  why: |
    A short name works because the pod's resolver appends `NAMESPACE.svc.cluster.local`, with the pod's
    own namespace. From elsewhere the name needs the Service's namespace. An ExternalName Service has no
    address and no endpoints: CoreDNS answers with a CNAME record, whose target is taken as it stands.
wrong:
  - name: an alias of a short name
    steps: [*variable, kubectl -n herbarium create service externalname plants --external-name=species.herbarium-data]
  - name: a selector, which stays in its namespace
    steps:
      - *variable
      - kubectl -n herbarium create service clusterip plants --tcp=80:5678
      - kubectl -n herbarium set selector service plants app=species
  - name: the alias for both
    steps: [*alias, "kubectl -n herbarium set env deployment/labeller SPECIES_URL=http://plants"]
alternatives:
  - name: the name and the namespace only
    steps: [*alias, "kubectl -n herbarium set env deployment/labeller SPECIES_URL=http://species.herbarium-data:80/"]
