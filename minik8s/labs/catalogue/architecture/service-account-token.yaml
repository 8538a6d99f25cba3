title: Give a workload an identity, and only the token it needs
domain: architecture
level: intermediate
namespace: courier
task: |
  The Deployment `van` in the namespace `courier` runs as the ServiceAccount `default`. It never calls the
  Kubernetes API, but must prove who it is to a parcel locker.

  1. Run its pods as a new ServiceAccount `van`.
  2. Mount no token for the API in them.
  3. Give them a token of that account at `/var/run/locker/token`, for the audience `locker`. It must last
     30 minutes, and be renewed by the kubelet.
setup:
  - apply: |
      apiVersion: apps/v1
      kind: Deployment
      metadata: {name: van}
      spec:
        selector: {matchLabels: {app: van}}
        template:
          metadata: {labels: {app: van}}
          spec:
            containers: [{name: van, image: "nginx:1.27"}]
  - wait: {objects: pods, each: ready(self)}
checks:
  - name: The pods run as the new account
    objects: pods
    selector: app=van
    each: [self.spec.serviceAccountName == 'van', ready(self)]
  - name: They have no token for the API
    pod: deployment/van
    run: test ! -e /var/run/secrets/kubernetes.io/serviceaccount/token || { echo it has one; exit 1; }
  - name: They have a short-lived token for the locker
    points: 2
    all:
      - pod: deployment/van
        run: cut -d. -f2 /var/run/locker/token | tr '_-' '/+' | base64 -d 2>/dev/null | grep -oE '"(aud":[^]]*|sub":[^,}]*)'
        contains: ['"locker"', '"system:serviceaccount:courier:van"']
      - objects: pods
        selector: app=van
        each: >-
          self.spec.volumes.exists(v, has(v.projected) && v.projected.sources.exists(s, has(s.serviceAccountToken)
          && s.serviceAccountToken.?audience.orValue('') == 'locker' && s.serviceAccountToken.expirationSeconds == 1800))
hints:
  - See `serviceAccountName` and `automountServiceAccountToken` in `kubectl explain pod.spec`.
  - The token that pods get by default is a projected volume. `kubectl -n courier get pods -o yaml` shows one to copy.
  - A `serviceAccountToken` source takes `audience`, `expirationSeconds` and `path`, which is relative to the mount.
solution:
  steps:
    - &account kubectl -n courier create serviceaccount van
    - patch: deployment/van
      with:
        spec:
          template:
            spec:
              serviceAccountName: van
              automountServiceAccountToken: false
              containers: [{name: van, volumeMounts: [{name: locker, mountPath: /var/run/locker}]}]
              volumes:
                - name: locker
                  projected: {sources: [{serviceAccountToken: {audience: locker, expirationSeconds: 1800, path: token}}]}
  why: |
    The kubelet asks the API server for each projected token, binds it to the pod, and replaces it before
    it expires. A token names its audience, and the API server refuses one that is meant for someone
    else, so the locker cannot use what it is shown against the cluster.
wrong:
  - name: the API's token is still there
    after_solution: true
    steps: [{patch: deployment/van, with: {spec: {template: {spec: {automountServiceAccountToken: true}}}}}]
  - name: a token made once and kept in a Secret
    steps:
      - *account
      - {command: kubectl -n courier create token van --audience=locker --duration=30m, save: TOKEN}
      - kubectl -n courier create secret generic locker --from-literal=token=${TOKEN}
      - patch: deployment/van
        with:
          spec:
            template:
              spec:
                serviceAccountName: van
                automountServiceAccountToken: false
                containers: [{name: van, volumeMounts: [{name: locker, mountPath: /var/run/locker}]}]
                volumes: [{name: locker, secret: {secretName: locker}}]
alternatives:
  - name: the mount switched off on the account
    after_solution: true
    steps:
      - {patch: serviceaccount/van, with: {automountServiceAccountToken: false}}
      - {patch: deployment/van, with: {spec: {template: {spec: {automountServiceAccountToken: null}}}}}
