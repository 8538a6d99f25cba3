title: Remove a namespace that will not go
domain: troubleshooting
level: intermediate
namespace: orchard
task: |
  The namespace `orchard-north` was deleted after its operator had been uninstalled, and it has been
  Terminating ever since.

  Get rid of it, leaving none of its objects behind in the cluster's storage. The namespace `orchard`
  is still in use: nothing in it may change.
setup:
  - apply: |
      apiVersion: apiextensions.k8s.io/v1
      kind: CustomResourceDefinition
      metadata: {name: harvests.orchard.example}
      spec:
        group: orchard.example
        scope: Namespaced
        names: {plural: harvests, singular: harvest, kind: Harvest}
        versions:
          - name: v1
            served: true
            storage: true
            schema: {openAPIV3Schema: {type: object, properties: {spec: {type: object, properties: {crates: {type: integer}}}}}}
      ---
      apiVersion: v1
      kind: Namespace
      metadata: {name: orchard-north}
      ---
      apiVersion: v1
      kind: ConfigMap
      metadata: {name: pickers, namespace: orchard-north, finalizers: [orchard.example/pay-wages]}
      data: {foreman: Ilse}
      ---
      apiVersion: orchard.example/v1
      kind: Harvest
      metadata: {name: quinces, namespace: orchard-north, finalizers: [orchard.example/return-crates]}
      spec: {crates: 12}
      ---
      apiVersion: orchard.example/v1
      kind: Harvest
      metadata: {name: pears, finalizers: [orchard.example/return-crates]}
      spec: {crates: 40}
  - delete: namespace/orchard-north
  - wait: {object: harvests.orchard.example/quinces, namespace: orchard-north, expect: has(self.metadata.deletionTimestamp)}
checks:
  - name: Its objects are gone
    all:
      - {object: configmap/pickers, namespace: orchard-north, absent: true}
      - {object: harvests.orchard.example/quinces, namespace: orchard-north, absent: true}
  - {name: The namespace is gone, object: namespace/orchard-north, absent: true}
  - name: The other orchard is as it was
    guard: true
    object: harvests.orchard.example/pears
    kept: true
    expect: [self.metadata.finalizers == before.metadata.finalizers, self.spec == before.spec]
hints:
  - A namespace goes when it is empty. The Conditions in `kubectl describe namespace orchard-north` say what is left.
  - "`kubectl get all` shows only a few types. Ask for those that the conditions name, with `-o yaml`."
  - >-
    Each object waits for a finalizer that the operator would have removed. Remove those with `kubectl edit`
    or `kubectl patch`, and leave the namespace's own finalizer alone.
solution:
  steps:
    - &pickers >-
      kubectl -n orchard-north patch configmap pickers --type=merge -p '{"metadata": {"finalizers": null}}'
    - >-
      kubectl -n orchard-north patch harvest quinces --type=merge -p '{"metadata": {"finalizers": null}}'
  why: |
    A finalizer is a controller's note that it has work to do before an object goes. With the operator
    gone, nobody would ever remove these two, and the namespace waits for everything in it. Removing
    them by hand skips that work, so in real life see first what it was. Forcing the namespace's own
    finalizer instead would leave the objects in storage, to turn up in the next namespace of that name.
wrong:
  - name: deleted again, by force
    steps: [kubectl delete namespace orchard-north --force --grace-period=0 --wait=false]
  - {name: only the ConfigMap, steps: [*pickers]}
  - name: the type deleted too
    after_solution: true
    steps: [kubectl delete crd harvests.orchard.example --wait=false]
alternatives:
  - name: a JSON patch of both
    steps:
      - >-
        kubectl -n orchard-north patch configmap/pickers harvest/quinces --type=json
        -p '[{"op": "remove", "path": "/metadata/finalizers/0"}]'
