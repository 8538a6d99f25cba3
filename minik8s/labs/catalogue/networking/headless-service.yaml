title: Give each member of a StatefulSet a name
domain: networking
level: intermediate
namespace: choir
task: |
  The pods of the StatefulSet `voice` in the namespace `choir` must call each other by name, on port 80.
  `voice-2` is not ready, and will not be until the others have let it join.

  Create the Service that the StatefulSet expects. Each pod, ready or not, must get a DNS name of the
  form `voice-0.SERVICE.choir.svc.cluster.local`, and the Service's own name must resolve to the
  addresses of the three pods. Do not change the StatefulSet.
setup:
  - apply: |
      apiVersion: apps/v1
      kind: StatefulSet
      metadata: {name: voice}
      spec:
        serviceName: ensemble
        replicas: 3
        podManagementPolicy: Parallel
        selector: {matchLabels: {app: voice}}
        template:
          metadata: {labels: {app: voice}}
          spec:
            terminationGracePeriodSeconds: 1
            containers:
              - name: voice
                image: busybox:1.36
                command: [sh, -c, 'mkdir /www; hostname > /www/index.html; exec httpd -f -p 80 -h /www']
                readinessProbe:
                  exec: {command: [sh, -c, 'test $(hostname) != voice-2 || test -e /tmp/joined']}
                  periodSeconds: 3
  - wait: {objects: pods, count: 3, each: self.status.phase == 'Running', expect: "size(self.filter(p, ready(p))) == 2"}
checks:
  - name: The Service's name resolves to the pods
    with: {first: {object: pod/voice-0}, second: {object: pod/voice-1}}
    run: nslookup ensemble.choir.svc.cluster.local
    contains: ["{{ first.status.podIP }}", "{{ second.status.podIP }}"]
  - name: Ready members answer to their names
    all:
      - {request: "http://voice-0.ensemble.choir.svc.cluster.local", equals: voice-0}
      - {request: "http://voice-1.ensemble.choir.svc.cluster.local", equals: voice-1}
  - name: A member has its name before it is ready
    all:
      - {request: "http://voice-2.ensemble.choir.svc.cluster.local", equals: voice-2}
      - {object: service/ensemble, expect: self.spec.publishNotReadyAddresses}
  - {name: The StatefulSet is unchanged, guard: true, object: statefulset/voice, expect: self.spec == before.spec}
hints:
  - The StatefulSet names its Service in `spec.serviceName`.
  - "A Service with `clusterIP: None` is headless: DNS gives the pods' addresses in place of its own."
  - DNS leaves out pods that are not ready, unless the Service has `publishNotReadyAddresses`.
solution:
  steps:
    - apply: |
        apiVersion: v1
        kind: Service
        metadata:
          name: ensemble
        spec:
          clusterIP: None
          publishNotReadyAddresses: true
          selector: {app: voice}
          ports: [{port: 80}]
  why: |
    A StatefulSet gives each pod its own name as `hostname`, and `serviceName` as `subdomain`. When a
    headless Service of that name selects the pod, its EndpointSlice carries the hostname, and CoreDNS
    makes a record of it. Members that must find each other in order to turn ready would wait for ever
    without `publishNotReadyAddresses`.
wrong:
  - name: ready members only
    after_solution: true
    steps: [{patch: service/ensemble, with: {spec: {publishNotReadyAddresses: false}}}]
  - name: named after the StatefulSet
    steps:
      - kubectl -n choir create service clusterip voice --clusterip=None --tcp=80
      - {patch: service/voice, with: {spec: {publishNotReadyAddresses: true}}}
  - name: with a cluster address
    steps:
      - kubectl -n choir create service clusterip ensemble --tcp=80
      - &mend {patch: service/ensemble, with: {spec: {selector: {app: voice}, publishNotReadyAddresses: true}}}
alternatives:
  - name: without ports, which a headless Service does not need
    steps: [kubectl -n choir create service clusterip ensemble --clusterip=None, *mend]
