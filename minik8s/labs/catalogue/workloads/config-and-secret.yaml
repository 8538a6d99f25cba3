title: Give a workload its settings and a password
domain: workloads
level: intermediate
namespace: ledger
task: |
  The Deployment `books` in the namespace `ledger` has no configuration yet.

  1. Create a ConfigMap `books-settings` with the key `CURRENCY` set to `EUR`. The container
     must get the environment variable `CURRENCY` from it.
  2. Create a Secret `books-login` with the key `password` set to `tally-42`. The container
     must find it in the file `/etc/books/password`, and not in its environment.

  Change the Deployment; do not delete it.
setup:
  - apply: |
      apiVersion: apps/v1
      kind: Deployment
      metadata: {name: books}
      spec:
        selector: {matchLabels: {app: books}}
        template:
          metadata: {labels: {app: books}}
          spec:
            containers: [{name: books, image: "nginx:1.27"}]
checks:
  - name: CURRENCY comes from the ConfigMap
    all:
      - {object: configmap/books-settings, expect: self.data.CURRENCY == 'EUR'}
      - {pod: deployment/books, run: 'echo "CURRENCY=$CURRENCY"', equals: CURRENCY=EUR}
      - object: deployment/books
        expect: >-
          self.spec.template.spec.containers[0].?envFrom.orValue([]).exists(e,
            e.?configMapRef.name.orValue('') == 'books-settings')
          || self.spec.template.spec.containers[0].?env.orValue([]).exists(e,
            e.name == 'CURRENCY' && e.?valueFrom.configMapKeyRef.name.orValue('') == 'books-settings')
  - name: The password is a file from the Secret
    all:
      - {object: secret/books-login, expect: has(self.data.password)}
      - {pod: deployment/books, run: cat /etc/books/password, equals: tally-42}
      - object: deployment/books
        expect: >-
          self.spec.template.spec.volumes.exists(v, v.?secret.secretName.orValue('') == 'books-login'
            || v.?projected.sources.orValue([]).exists(s, s.?secret.name.orValue('') == 'books-login'))
      - {pod: deployment/books, run: env, lacks: tally-42}
  - {name: The Deployment was kept, guard: true, object: deployment/books, kept: true}
hints:
  - "`kubectl create configmap` and `kubectl create secret generic` both take `--from-literal=KEY=VALUE`."
  - A container reads a ConfigMap through `envFrom`, or through `valueFrom` under `env`.
  - >-
    A file takes two parts in the pod template: an entry under `volumes` that names the Secret, and one
    under the container's `volumeMounts`. Each key becomes a file in the mounted folder.
solution:
  steps:
    - kubectl -n ledger create configmap books-settings --from-literal=CURRENCY=EUR
    - kubectl -n ledger create secret generic books-login --from-literal=password=tally-42
    - apply: |
        apiVersion: apps/v1
        kind: Deployment
        metadata:
          name: books
        spec:
          selector:
            matchLabels: {app: books}
          template:
            metadata:
              labels: {app: books}
            spec:
              containers:
                - name: books
                  image: nginx:1.27
                  envFrom:
                    - configMapRef: {name: books-settings}
                  volumeMounts:
                    - {name: login, mountPath: /etc/books, readOnly: true}
              volumes:
                - name: login
                  secret: {secretName: books-login}
  why: |
    The kubelet reads the ConfigMap once, when it starts the container, and turns its keys into
    variables. The Secret it mounts as a folder with a file for each key, and keeps that up to date.
    Since the pod template changed, the Deployment replaced the old pod with one that has both.
wrong:
  - name: the value written into the Deployment
    after_solution: true
    steps:
      - patch: deployment/books
        with: {spec: {template: {spec: {containers: [{name: books, envFrom: null, env: [{name: CURRENCY, value: EUR}]}]}}}}
  - name: the password in the environment too
    after_solution: true
    steps: [kubectl -n ledger set env deployment/books --from=secret/books-login]
alternatives:
  - name: one key, and one file by subPath
    steps:
      - kubectl -n ledger create configmap books-settings --from-literal=CURRENCY=EUR
      - kubectl -n ledger create secret generic books-login --from-literal=password=tally-42
      - kubectl -n ledger set env deployment/books --from=configmap/books-settings
      - patch: deployment/books
        with:
          spec:
            template:
              spec:
                volumes: [{name: s, secret: {secretName: books-login}}]
                containers: [{name: books, volumeMounts: [{name: s, mountPath: /etc/books/password, subPath: password}]}]
