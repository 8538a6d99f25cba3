title: Try a new version behind a Gateway
domain: networking
level: exam
namespace: forecast
task: |
  The HTTPRoute `weather` in the namespace `forecast` sends all requests for `weather.test` to the
  Service `model`. Its successor is the Service `model-next`, in the namespace `forecast-lab`.

  Change the route so that:

  - requests with the header `X-Model: next` always go to `model-next`;
  - of all others, one in five goes to `model-next`, and the rest to `model`.

  Let the HTTPRoutes of `forecast` refer to that one Service in `forecast-lab`, and to no other there.
setup:
  - apply: |
      apiVersion: v1
      kind: Namespace
      metadata: {name: forecast-lab}
      ---
      apiVersion: v1
      kind: Pod
      metadata: {name: model, labels: {app: model}}
      spec:
        nodeName: node01
        containers: [{name: web, image: "hashicorp/http-echo:1.0", args: [-text=rain by the old model]}]
      ---
      apiVersion: v1
      kind: Service
      metadata: {name: model}
      spec: {selector: {app: model}, ports: [{name: http, port: 80, targetPort: 5678}]}
      ---
      apiVersion: v1
      kind: Pod
      metadata: {name: model-next, namespace: forecast-lab, labels: {app: model-next}}
      spec:
        nodeName: node01
        containers: [{name: web, image: "hashicorp/http-echo:1.0", args: [-text=sun by the new model]}]
      ---
      apiVersion: v1
      kind: Service
      metadata: {name: model-next, namespace: forecast-lab}
      spec: {selector: {app: model-next}, ports: [{name: http, port: 80, targetPort: 5678}]}
      ---
      apiVersion: gateway.networking.k8s.io/v1
      kind: Gateway
      metadata: {name: public}
      spec: {gatewayClassName: nginx, listeners: [{name: http, protocol: HTTP, port: 80}]}
      ---
      apiVersion: gateway.networking.k8s.io/v1
      kind: HTTPRoute
      metadata: {name: weather}
      spec:
        parentRefs: [{name: public}]
        hostnames: [weather.test]
        rules: [{backendRefs: [{name: model, port: 80}]}]
  - wait:
      - {request: "http://model"}
      - {request: "http://model-next.forecast-lab"}
      - {object: gateway/public, expect: "condition(self, 'Programmed')"}
checks:
  - name: The header always leads to the new model
    with: &gateway {public: {object: gateway/public}}
    run: |
      for i in 1 2 3 4 5 6 7 8; do
        curl -sS -m 1 -H Host:weather.test -H 'X-Model: next' {{ public.status.addresses[0].value }}
      done | sort | uniq -c
    contains: 8 sun by the new model
  - name: One in five of the other requests goes to it
    all:
      - object: httproute/weather
        expect: >-
          self.spec.rules.exists(r, r.matches.exists(m, !has(m.headers)) && size(r.backendRefs) == 2 &&
          r.backendRefs.exists(old, old.name == 'model' && old.weight > 0 &&
          r.backendRefs.exists(next, next.name == 'model-next' && old.weight == 4 * next.weight)))
        show: self.spec.rules.map(r, r.?backendRefs.orValue([]).map(b, b.name + ' weighs ' + string(b.weight)))
      - with: *gateway
        run: |
          for i in $(seq 60); do
            curl -sS -m 1 -H Host:weather.test {{ public.status.addresses[0].value }} || break
          done | sort -u
        equals: "rain by the old model\nsun by the new model"
  - name: The grant covers that one Service
    objects: referencegrants
    namespace: forecast-lab
    each:
      - self.spec.from.all(f, f.kind == 'HTTPRoute' && f['namespace'] == 'forecast')
      - self.spec.to.all(t, t.kind == 'Service' && t.?name.orValue('') == 'model-next')
hints:
  - Use two rules. One matches the header; the other has two `backendRefs`, each with a `weight`.
  - A backend in another namespace needs `namespace` in its reference. Then read the route's condition `ResolvedRefs`.
  - A ReferenceGrant lives in the namespace that is referred to. Without a `name` under `to`, it opens every Service there.
solution:
  steps:
    - &route
      apply: |
        apiVersion: gateway.networking.k8s.io/v1
        kind: HTTPRoute
        metadata:
          name: weather
        spec:
          parentRefs: [{name: public}]
          hostnames: [weather.test]
          rules:
            - matches: [{headers: [{name: X-Model, value: next}]}]
              backendRefs: [{name: model-next, namespace: forecast-lab, port: 80}]
            - backendRefs:
                - {name: model, port: 80, weight: 80}
                - {name: model-next, namespace: forecast-lab, port: 80, weight: 20}
    - apply: |
        apiVersion: gateway.networking.k8s.io/v1beta1
        kind: ReferenceGrant
        metadata:
          name: forecast-routes
          namespace: forecast-lab
        spec:
          from: [{group: gateway.networking.k8s.io, kind: HTTPRoute, namespace: forecast}]
          to: [{group: "", kind: Service, name: model-next}]
  why: |
    Of two rules with the same path, the one that also matches a header wins. Within a rule, each backend
    gets its weight's share of the sum. A route could publish anyone's Service, so a reference into
    another namespace holds only if that namespace agrees; until then, its share of requests gets 500.
wrong:
  - {name: no grant, steps: [*route]}
  - name: a grant for every Service
    after_solution: true
    steps:
      - >-
        kubectl -n forecast-lab patch referencegrant forecast-routes --type=json -p '[{"op": "remove", "path": "/spec/to/0/name"}]'
  - name: one to five, which is one in six
    after_solution: true
    steps:
      - >-
        kubectl -n forecast patch httproute weather --type=json
        -p '[{"op": "replace", "path": "/spec/rules/1/backendRefs/0/weight", "value": 100}]'
alternatives:
  - name: four to the default weight, and the header's rule last
    after_solution: true
    steps:
      - >-
        kubectl -n forecast patch httproute weather --type=json
        -p '[{"op": "replace", "path": "/spec/rules/1/backendRefs/0/weight", "value": 4},
        {"op": "remove", "path": "/spec/rules/1/backendRefs/1/weight"},
        {"op": "move", "from": "/spec/rules/0", "path": "/spec/rules/-"}]'
