title: Mend a Service that refuses every connection
domain: troubleshooting
level: exam
namespace: florist
task: |
  In the namespace `florist`, every pod is Running and ready, yet `http://shop` refuses connections.

  Get the Service `shop` to answer on port 80 from every pod of the Deployment `shop-live`, present
  and future. Customers must never reach `shop-draft`. Do not change the Deployments or their pods.
setup:
  - apply: |
      apiVersion: apps/v1
      kind: Deployment
      metadata: {name: shop-live}
      spec:
        replicas: 2
        selector: {matchLabels: {app: shop, edition: live}}
        template:
          metadata: {labels: {app: shop, edition: live}}
          spec:
            containers:
              - name: shop
                image: hashicorp/http-echo:1.0
                args: ["-listen=:8088", -text=Tulips are in]
                ports: [{name: web, containerPort: 8088}]
      ---
      apiVersion: apps/v1
      kind: Deployment
      metadata: {name: shop-draft}
      spec:
        selector: {matchLabels: {app: shop, edition: draft}}
        template:
          metadata: {labels: {app: shop, edition: draft}}
          spec:
            containers:
              - name: shop
                image: hashicorp/http-echo:1.0
                args: ["-listen=:8088", -text=Prices to be decided]
                ports: [{name: web, containerPort: 8088}]
      ---
      apiVersion: v1
      kind: Service
      metadata: {name: shop}
      spec: {selector: {app: shop-live}, ports: [{port: 80, targetPort: 8080}]}
checks:
  - name: The Service selects the live pods, and no others
    all:
      - objects: endpointslices
        selector: kubernetes.io/service-name=shop
        where: self.?endpoints.orValue(null) != null && size(self.endpoints) > 0
        each: [size(self.endpoints) == 2, "self.endpoints.all(e, e.targetRef.name.startsWith('shop-live-'))"]
      - {object: service/shop, expect: "!('pod-template-hash' in self.spec.selector)"}
  - {name: The shop answers, request: "http://shop", contains: Tulips are in}
  - name: The Deployments are as they were
    guard: true
    all:
      - {object: deployment/shop-live, expect: self.spec.template.spec == before.spec.template.spec}
      - {object: deployment/shop-draft, expect: [self.spec.replicas == 1, self.spec.template.spec == before.spec.template.spec]}
      - {objects: pods, selector: app=shop-live, count: 0}
hints:
  - "`kubectl -n florist describe service shop` lists its Endpoints. With none, the selector matches no ready pod."
  - Compare the selector with `kubectl -n florist get pods --show-labels`. Which labels do only the live pods have?
  - >-
    Try it with `kubectl -n florist run try --rm -it --restart=Never --image=busybox -- wget -qO- shop`. If it has
    endpoints and still refuses, compare `targetPort` with the port that the container listens on.
solution:
  steps:
    - &selector kubectl -n florist set selector service shop app=shop,edition=live
    - &port {patch: service/shop, with: {spec: {ports: [{port: 80, targetPort: 8088}]}}}
  why: |
    A Service knows nothing of Deployments. It selects pods by their labels, and no pod had
    `app=shop-live`. `app=shop` alone would take in the draft too. With endpoints, connections were
    still refused, now by the pods: the Service sent them to port 8080, and the server listens on 8088.
wrong:
  - {name: only the selector, steps: [*selector]}
  - {name: the draft selected too, steps: [*port, kubectl -n florist set selector service shop app=shop]}
  - name: the pods relabelled
    steps: [*port, kubectl -n florist label pods -l edition=live app=shop-live --overwrite]
  - name: made again with the pods' port as its own
    steps: [delete: service/shop, kubectl -n florist expose deployment shop-live --name=shop]
alternatives:
  - name: made again, with the port by its name
    steps: [delete: service/shop, kubectl -n florist expose deployment shop-live --name=shop --port=80 --target-port=web]
