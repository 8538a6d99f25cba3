title: Mend a healthy server that is treated as sick
domain: troubleshooting
level: exam
namespace: clinic
task: |
  The Service `bookings` in the namespace `clinic` refuses connections, and the pods of the
  Deployment `bookings` restart again and again. The developers insist that the server is fine: it
  reports that it is alive at `/status/alive`, and that it can take patients at `/status/ready`.

  Get the Service to answer on port 80, from 2 pods that no longer restart. Kubernetes must ask
  those two paths over HTTP, to restart a pod that hangs and to keep requests from one that is not
  ready. Do not change the ConfigMap `bookings-server`.
setup:
  - apply: |
      apiVersion: v1
      kind: ConfigMap
      metadata: {name: bookings-server}
      data:
        default.conf: |
          server {
              listen 8080;
              location = / { return 200 "Next free appointment: Tuesday\n"; }
              location = /status/alive { return 200 "alive\n"; }
              location = /status/ready { return 200 "ready\n"; }
              location / { return 404; }
          }
      ---
      apiVersion: apps/v1
      kind: Deployment
      metadata: {name: bookings}
      spec:
        replicas: 2
        selector: {matchLabels: {app: bookings}}
        template:
          metadata: {labels: {app: bookings}}
          spec:
            containers:
              - name: bookings
                image: nginx:1.27
                ports: [{name: web, containerPort: 8080}]
                readinessProbe: {httpGet: {path: /status/ready, port: 80}, periodSeconds: 2}
                livenessProbe: {httpGet: {path: /status/live, port: 8080}, periodSeconds: 5}
                volumeMounts: [{name: server, mountPath: /etc/nginx/conf.d}]
            volumes: [{name: server, configMap: {name: bookings-server}}]
      ---
      apiVersion: v1
      kind: Service
      metadata: {name: bookings}
      spec: {selector: {app: bookings}, ports: [{port: 80, targetPort: 8080}]}
checks:
  - name: The Service answers, from two pods that passed their readiness probe
    all:
      - objects: pods
        selector: app=bookings
        count: 2
        each: ["ready(self)", "self.spec.containers[0].readinessProbe.httpGet.path == '/status/ready'"]
      - {request: "http://bookings", contains: Next free appointment}
  - name: The liveness probe asks where the server answers
    object: deployment/bookings
    expect:
      - self.spec.template.spec.containers[0].livenessProbe.httpGet.path == '/status/alive'
      - self.spec.template.spec.containers[0].livenessProbe.httpGet.scheme == 'HTTP'
      - >-
        string(self.spec.template.spec.containers[0].livenessProbe.httpGet.port) in ['8080'] +
          self.spec.template.spec.containers[0].?ports.orValue([]).filter(p, p.containerPort == 8080)
            .map(p, p.?name.orValue(''))
  - {name: The ConfigMap is as it was, guard: true, object: configmap/bookings-server, expect: self.data == before.data}
hints:
  - Not ready and restarting are two symptoms, with a probe behind each. See `kubectl -n clinic describe pod`.
  - >-
    In the Unhealthy events, "connection refused" means that nothing listens on that port, and 404 that
    the server does not know that path.
  - The ConfigMap shows the server's port. Correct both probes with `kubectl -n clinic edit deployment bookings`.
solution:
  steps:
    - &readiness
      patch: deployment/bookings
      with: {spec: {template: {spec: {containers: [{name: bookings, readinessProbe: {httpGet: {port: 8080}}}]}}}}
    - &liveness
      patch: deployment/bookings
      with: {spec: {template: {spec: {containers: [{name: bookings, livenessProbe: {httpGet: {path: /status/alive}}}]}}}}
  why: |
    The readiness probe knocked at port 80, where nothing listens, so the pods were never ready and the
    Service had no endpoints. The liveness probe asked for a path that gives 404, so after three
    failures the kubelet killed a healthy container. Deleting the probes would end both symptoms, and
    with them the protection that they are there to give.
wrong:
  - {name: only the readiness probe, steps: [*readiness]}
  - {name: only the liveness probe, steps: [*liveness]}
  - name: the readiness probe deleted
    steps:
      - *liveness
      - {patch: deployment/bookings, with: {spec: {template: {spec: {containers: [{name: bookings, readinessProbe: null}]}}}}}
  - name: the liveness probe put off for an hour
    steps:
      - *readiness
      - patch: deployment/bookings
        with: {spec: {template: {spec: {containers: [{name: bookings, livenessProbe: {initialDelaySeconds: 3600}}]}}}}
alternatives:
  - name: the port by its name
    steps:
      - patch: deployment/bookings
        with:
          spec:
            template:
              spec:
                containers:
                  - name: bookings
                    readinessProbe: {httpGet: {port: web}}
                    livenessProbe: {httpGet: {path: /status/alive, port: web}}
