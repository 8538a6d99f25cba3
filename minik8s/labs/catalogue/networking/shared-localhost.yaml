title: Reach a server that listens only on localhost
domain: networking
level: intermediate
namespace: beacon
task: |
  The container `lamp` of the Deployment `lamp` in the namespace `beacon` listens on 127.0.0.1:7000
  only, and must stay as it is. The Service `lamp` therefore refuses every request.

  Add a container `relay` to the same pods, with the image `nginx:1.27`. The ConfigMap `relay` has its
  configuration, which belongs in `/etc/nginx/conf.d`. Then see to it that `http://lamp` (port 80)
  returns the lamp's answer.
setup:
  - apply: |
      apiVersion: v1
      kind: ConfigMap
      metadata: {name: relay}
      data:
        default.conf: |
          server {
            listen 8088;
            location / { proxy_pass http://127.0.0.1:7000; }
          }
      ---
      apiVersion: apps/v1
      kind: Deployment
      metadata: {name: lamp}
      spec:
        selector: {matchLabels: {app: lamp}}
        template:
          metadata: {labels: {app: lamp}}
          spec:
            containers: [{name: lamp, image: "hashicorp/http-echo:1.0", args: [-text=the lamp is lit, "-listen=127.0.0.1:7000"]}]
      ---
      apiVersion: v1
      kind: Service
      metadata: {name: lamp}
      spec: {selector: {app: lamp}, ports: [{port: 80, targetPort: 7000}]}
  - wait: {objects: pods, each: ready(self)}
checks:
  - name: The relay runs beside the lamp, and reaches it on localhost
    pod: deployment/lamp
    container: relay
    run: echo "nginx $NGINX_VERSION"; curl -sS -m 1 127.0.0.1:8088
    contains: [nginx 1.27, the lamp is lit]
  - {name: The Service returns the lamp's answer, request: "http://lamp", contains: the lamp is lit}
  - name: The container lamp is unchanged
    guard: true
    object: deployment/lamp
    expect: self.spec.template.spec.containers.exists(c, c == before.spec.template.spec.containers[0])
    show: self.spec.template.spec.containers.filter(c, c.name == 'lamp').map(c, [c.image] + c.?args.orValue([]))
hints:
  - The containers of a pod share one network, so 127.0.0.1 is the same for all of them.
  - The relay needs a `configMap` volume in the pod, and a `volumeMounts` entry of its own.
  - Read the ConfigMap for the port that the relay listens on, and compare the Service's `targetPort`.
solution:
  steps:
    - &relay
      patch: deployment/lamp
      with:
        spec:
          template:
            spec:
              containers:
                - {name: relay, image: "nginx:1.27", volumeMounts: [{name: relay, mountPath: /etc/nginx/conf.d}]}
              volumes: [{name: relay, configMap: {name: relay}}]
    - &port {patch: service/lamp, with: {spec: {ports: [{port: 80, targetPort: 8088}]}}}
  why: |
    A pod is one network namespace: its containers have one address, one loopback and one set of ports.
    A Service delivers to the pod's address, where a server on 127.0.0.1 does not listen. The relay
    listens on every address, and passes each request on over the loopback that they share.
wrong:
  - {name: the Service still leads to the lamp's port, steps: [*relay]}
  - name: the lamp opened to all
    steps:
      - *relay
      - patch: deployment/lamp
        with: {spec: {template: {spec: {containers: [{name: lamp, args: [-text=the lamp is lit, "-listen=:7000"]}]}}}}
  - name: nginx's own page
    steps:
      - {patch: deployment/lamp, with: {spec: {template: {spec: {containers: [{name: relay, image: "nginx:1.27"}]}}}}}
      - {patch: service/lamp, with: {spec: {ports: [{port: 80, targetPort: 80}]}}}
alternatives:
  - name: a sidecar among the init containers
    steps:
      - *port
      - patch: deployment/lamp
        with:
          spec:
            template:
              spec:
                initContainers:
                  - name: relay
                    image: nginx:1.27
                    restartPolicy: Always
                    volumeMounts: [{name: conf, mountPath: /etc/nginx/conf.d/default.conf, subPath: default.conf}]
                volumes: [{name: conf, configMap: {name: relay}}]
