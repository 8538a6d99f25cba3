title: Teach the API server a new kind
domain: architecture
level: intermediate
namespace: apiary
task: |
  Define the namespaced kind `Hive` (plural `hives`, short name `hv`) in the API group
  `bees.example.com`, version `v1`. Its `spec` has two fields:

  - `queen`, a string, which every spec must have;
  - `frames`, an integer from 1 to 12, which is 10 if it is left out.

  Then create the Hive `clover` in the namespace `apiary`, with the queen `Beatrix` and 8 frames.
checks:
  - name: The kind is served under its names
    object: crd/hives.bees.example.com
    expect:
      - condition(self, 'Established')
      - self.spec.scope == 'Namespaced'
      - self.spec.names.kind == 'Hive' && 'hv' in self.spec.names.shortNames
  - name: A Hive gets 10 frames by default
    create: "{apiVersion: bees.example.com/v1, kind: Hive, metadata: {name: trial}, spec: {queen: Maud}}"
    expect: [self.spec.frames == 10, self.spec.queen == 'Maud']
  - name: Only valid Hives are admitted
    all:
      - create: |
          {apiVersion: bees.example.com/v1, kind: Hive, metadata: {name: smallest}, spec: {queen: Maud, frames: 1}}
          ---
          {apiVersion: bees.example.com/v1, kind: Hive, metadata: {name: largest}, spec: {queen: Maud, frames: 12}}
      - admitted: false
        create: |
          {apiVersion: bees.example.com/v1, kind: Hive, metadata: {name: no-queen}, spec: {frames: 4}}
          ---
          {apiVersion: bees.example.com/v1, kind: Hive, metadata: {name: no-frames}, spec: {queen: Maud, frames: 0}}
          ---
          {apiVersion: bees.example.com/v1, kind: Hive, metadata: {name: too-large}, spec: {queen: Maud, frames: 13}}
          ---
          {apiVersion: bees.example.com/v1, kind: Hive, metadata: {name: half-a-frame}, spec: {queen: Maud, frames: 2.5}}
  - name: The Hive clover exists
    object: hives.bees.example.com/clover
    expect: [self.spec.queen == 'Beatrix', self.spec.frames == 8]
hints:
  - A CustomResourceDefinition is named `PLURAL.GROUP`. See `kubectl explain crd.spec`.
  - Each version needs `served`, `storage` and `schema.openAPIV3Schema`, in which every level has a `type`.
  - "`required` is a list beside `properties`. `minimum`, `maximum` and `default` go on the field itself."
solution:
  steps:
    - &definition
      apply: |
        apiVersion: apiextensions.k8s.io/v1
        kind: CustomResourceDefinition
        metadata:
          name: hives.bees.example.com
        spec:
          group: bees.example.com
          scope: Namespaced
          names: {kind: Hive, plural: hives, shortNames: [hv]}
          versions:
            - name: v1
              served: true
              storage: true
              schema:
                openAPIV3Schema:
                  type: object
                  properties:
                    spec:
                      type: object
                      required: [queen]
                      properties:
                        queen: {type: string}
                        frames: {type: integer, minimum: 1, maximum: 12, default: 10}
    - kubectl wait crd/hives.bees.example.com --for=condition=Established
    - apply: |
        apiVersion: bees.example.com/v1
        kind: Hive
        metadata:
          name: clover
        spec: {queen: Beatrix, frames: 8}
  why: |
    A definition adds a path to the API, with storage, watches and RBAC like any other. The server drops
    the fields that the schema lacks, fills in defaults, and then validates. Nothing else happens to a
    Hive: acting on one takes a controller, and a definition with its controller is called an operator.
wrong:
  - {name: the definition alone, steps: [*definition]}
  - name: a schema that takes anything
    after_solution: true
    steps:
      - >-
        kubectl patch crd hives.bees.example.com --type=json -p '[{"op": "replace",
        "path": "/spec/versions/0/schema/openAPIV3Schema", "value": {"type": "object", "x-kubernetes-preserve-unknown-fields": true}}]'
  - name: the queen is optional
    after_solution: true
    steps:
      - >-
        kubectl patch crd hives.bees.example.com --type=json
        -p '[{"op": "remove", "path": "/spec/versions/0/schema/openAPIV3Schema/properties/spec/required"}]'
alternatives:
  - name: the range as a validation rule
    after_solution: true
    steps:
      - >-
        kubectl patch crd hives.bees.example.com --type=json -p '[{"op": "replace",
        "path": "/spec/versions/0/schema/openAPIV3Schema/properties/spec/properties/frames",
        "value": {"type": "integer", "default": 10, "x-kubernetes-validations": [{"rule": "self > 0 && self < 13"}]}}]'
