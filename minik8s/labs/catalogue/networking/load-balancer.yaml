title: Publish a Service, and keep the caller's address
domain: networking
level: intermediate
namespace: ballot
task: |
  The Deployment `booth` in the namespace `ballot` listens on port 8080, and answers with the address
  that a request came from.

  Publish it through a LoadBalancer Service `booth` on port 80, so that:

  - requests from outside reach the pods with the caller's own address, never a node's;
  - a caller stays with one pod until it has been silent for 10 minutes.
setup:
  - apply: |
      apiVersion: v1
      kind: ConfigMap
      metadata: {name: booth}
      data:
        default.conf: |
          server {
            listen 8080;
            location / { return 200 "a vote from $remote_addr\n"; }
          }
      ---
      apiVersion: apps/v1
      kind: Deployment
      metadata: {name: booth}
      spec:
        replicas: 2
        selector: {matchLabels: {app: booth}}
        template:
          metadata: {labels: {app: booth}}
          spec:
            containers:
              - {name: booth, image: "nginx:1.27", volumeMounts: [{name: conf, mountPath: /etc/nginx/conf.d}]}
            volumes: [{name: conf, configMap: {name: booth}}]
  - wait: {objects: pods, where: ready(self), count: 2}
checks:
  - name: The load balancer answers
    points: 2
    with: {svc: {object: service/booth}}
    request: "http://{{ svc.status.loadBalancer.ingress[0].ip }}"
    contains: a vote from
  - name: Callers keep their address
    object: service/booth
    expect: self.spec.externalTrafficPolicy == 'Local'
  - name: A caller stays with one pod for 10 minutes
    object: service/booth
    expect: [self.spec.sessionAffinity == 'ClientIP', self.spec.sessionAffinityConfig.clientIP.timeoutSeconds == 600]
hints:
  - Start with `kubectl expose --type=LoadBalancer`, and read `kubectl explain service.spec` for the rest.
  - A node hides the caller's address when it may pass a request on to another node. A traffic policy forbids that.
  - The fields are `externalTrafficPolicy`, `sessionAffinity` and `sessionAffinityConfig`.
solution:
  steps:
    - &expose kubectl -n ballot expose deployment booth --type=LoadBalancer --port=80 --target-port=8080
    - patch: service/booth
      with:
        spec:
          externalTrafficPolicy: Local
          sessionAffinity: ClientIP
          sessionAffinityConfig: {clientIP: {timeoutSeconds: 600}}
  why: |
    A load balancer hands requests to nodes. Under the policy Cluster a node may forward one to a pod
    elsewhere, and puts its own address in as the source so that the reply returns the same way. Under
    Local a node serves only its own pods and rewrites nothing, and the load balancer passes over the
    nodes that have none. The affinity ClientIP remembers a caller's pod, by default for three hours.
wrong:
  - {name: only the type, steps: [*expose]}
  - name: the internal policy for the external one
    after_solution: true
    steps: [{patch: service/booth, with: {spec: {externalTrafficPolicy: Cluster, internalTrafficPolicy: Local}}}]
  - name: minutes where seconds are meant
    after_solution: true
    steps: [{patch: service/booth, with: {spec: {sessionAffinityConfig: {clientIP: {timeoutSeconds: 10}}}}}]
alternatives:
  - name: a manifest, without node ports
    steps:
      - apply: |
          apiVersion: v1
          kind: Service
          metadata: {name: booth}
          spec:
            type: LoadBalancer
            allocateLoadBalancerNodePorts: false
            selector: {app: booth}
            ports: [{name: web, port: 80, targetPort: 8080}]
            externalTrafficPolicy: Local
            sessionAffinity: ClientIP
            sessionAffinityConfig: {clientIP: {timeoutSeconds: 600}}
