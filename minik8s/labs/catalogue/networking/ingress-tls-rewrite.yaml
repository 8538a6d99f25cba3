title: Serve an application under a prefix, over HTTPS
domain: networking
level: exam
namespace: planetarium
needs: [default-ingress-class]
task: |
  The Service `charts` in the namespace `planetarium` serves paths such as `/moon`, and knows nothing of
  any prefix. Publish it with an Ingress `charts` of the class `nginx`, so that:

  - `https://planetarium.test/sky/PATH` reaches it as `/PATH`, for any PATH;
  - paths that do not start with `/sky` do not reach it;
  - the certificate is the one in the Secret `planetarium-tls`, and plain HTTP is redirected to HTTPS.

  The controller listens at 192.0.2.1, and follows the annotations of ingress-nginx.
setup:
  - apply: |
      apiVersion: v1
      kind: Secret
      metadata: {name: planetarium-tls}
      type: kubernetes.io/tls
      stringData: {tls.crt: stands for a certificate, tls.key: stands for its key}
      ---
      apiVersion: v1
      kind: ConfigMap
      metadata: {name: charts}
      data:
        default.conf: |
          server {
            listen 80;
            location / { return 200 "chart of $uri\n"; }
          }
      ---
      apiVersion: apps/v1
      kind: Deployment
      metadata: {name: charts}
      spec:
        selector: {matchLabels: {app: charts}}
        template:
          metadata: {labels: {app: charts}}
          spec:
            containers:
              - {name: web, image: "nginx:1.27", volumeMounts: [{name: conf, mountPath: /etc/nginx/conf.d}]}
            volumes: [{name: conf, configMap: {name: charts}}]
      ---
      apiVersion: v1
      kind: Service
      metadata: {name: charts}
      spec: {selector: {app: charts}, ports: [{port: 80}]}
  - wait: {request: "http://charts"}
checks:
  - name: Requests under /sky arrive without the prefix, and no others arrive
    points: 2
    all:
      - {request: "https://192.0.2.1/sky/moon", headers: &host {Host: planetarium.test}, equals: chart of /moon}
      - {request: "https://192.0.2.1/sky/stars/vega", headers: *host, equals: chart of /stars/vega}
      - {run: "curl -sSk -m 1 -H Host:planetarium.test https://192.0.2.1/moon", lacks: chart of}
  - name: The host has its certificate
    object: ingress/charts
    expect: self.spec.tls.exists(t, t.secretName == 'planetarium-tls' && 'planetarium.test' in t.hosts)
  - name: Plain HTTP is redirected
    run: curl -sSI -m 1 -H Host:planetarium.test http://192.0.2.1/sky/moon
    contains: https://planetarium.test
  - name: The application is unchanged
    guard: true
    request: http://charts/sky/moon
    equals: chart of /sky/moon
hints:
  - "`spec.tls` pairs hosts with a Secret. Try the result with `curl -k -H Host:planetarium.test https://192.0.2.1/sky/moon` on a node."
  - The annotation `nginx.ingress.kubernetes.io/rewrite-target` replaces the whole path, not only the prefix.
  - >-
    Make the path a regular expression with a group, of the type ImplementationSpecific, and use the group
    as `$1` in the target.
solution:
  steps:
    - apply: |
        apiVersion: networking.k8s.io/v1
        kind: Ingress
        metadata:
          name: charts
          annotations:
            nginx.ingress.kubernetes.io/use-regex: "true"
            nginx.ingress.kubernetes.io/rewrite-target: /$1
        spec:
          ingressClassName: nginx
          tls: [{hosts: [planetarium.test], secretName: planetarium-tls}]
          rules:
            - host: planetarium.test
              http:
                paths:
                  - path: /sky/(.*)
                    pathType: ImplementationSpecific
                    backend: {service: {name: charts, port: {number: 80}}}
  why: |
    TLS ends at the proxy, which speaks plain HTTP to the pods, and ingress-nginx redirects HTTP for every
    host that `spec.tls` lists. The Ingress API has no field for rewriting, so each controller has its own
    annotations for it. The Gateway API was made to end that.
wrong:
  - name: every path rewritten to the root
    after_solution: true
    steps: [kubectl -n planetarium annotate ingress charts --overwrite nginx.ingress.kubernetes.io/rewrite-target=/]
  - name: no TLS section, so the controller's own certificate
    after_solution: true
    steps:
      - {patch: ingress/charts, with: {spec: {tls: null}}}
      - kubectl -n planetarium annotate ingress charts nginx.ingress.kubernetes.io/force-ssl-redirect=true
  - name: no rewrite
    steps: ["kubectl -n planetarium create ingress charts --rule=planetarium.test/sky*=charts:80,tls=planetarium-tls"]
alternatives:
  - name: two groups, which also match /sky alone
    after_solution: true
    steps:
      - >-
        kubectl -n planetarium patch ingress charts --type=json
        -p '[{"op": "replace", "path": "/spec/rules/0/http/paths/0/path", "value": "/sky(/|$)(.*)"}]'
      - kubectl -n planetarium annotate ingress charts --overwrite 'nginx.ingress.kubernetes.io/rewrite-target=/$2'
