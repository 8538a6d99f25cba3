title: Give a pod storage that outlives it
domain: storage
level: beginner
namespace: diary
needs: [default-storage-class]
task: |
  The Deployment `journal` in the namespace `diary` keeps its pages in `/pages`, and loses them
  whenever its pod is replaced.

  Create a PersistentVolumeClaim named `pages` for 1Gi, with the access mode ReadWriteOnce, from the
  cluster's default storage class. Mount it at `/pages` in the Deployment.

  Then, in the new pod, write the word `monday` into the file `/pages/first`.
setup:
  - apply: |
      apiVersion: apps/v1
      kind: Deployment
      metadata: {name: journal}
      spec:
        strategy: {type: Recreate}
        selector: {matchLabels: {app: journal}}
        template:
          metadata: {labels: {app: journal}}
          spec:
            containers: [{name: journal, image: "nginx:1.27"}]
checks:
  - name: The claim has its volume
    object: pvc/pages
    expect:
      - self.status.phase == 'Bound'
      - quantity(self.spec.resources.requests.storage) == quantity('1Gi')
      - self.spec.accessModes == ['ReadWriteOnce']
      - self.spec.storageClassName == 'standard'
  - name: The first page is on that volume
    points: 2
    all:
      - objects: pods
        selector: app=journal
        each: >-
          self.spec.volumes.exists(v, v.?persistentVolumeClaim.claimName.orValue('') == 'pages'
            && self.spec.containers[0].volumeMounts.exists(m, m.name == v.name && m.mountPath in ['/pages', '/pages/']))
      - {pod: deployment/journal, run: cat /pages/first, equals: monday}
hints:
  - A claim has no `kubectl create` command. It needs `accessModes` and `resources.requests.storage`, and no class.
  - In the pod template, `volumes` names the claim, and the container's `volumeMounts` says where it appears.
  - "`kubectl exec deploy/journal -- sh -c '...'` runs a command in the pod. Keep the `>` inside the quotes."
solution:
  steps:
    - apply: |
        apiVersion: v1
        kind: PersistentVolumeClaim
        metadata:
          name: pages
        spec:
          accessModes: [ReadWriteOnce]
          resources:
            requests: {storage: 1Gi}
    - patch: deployment/journal
      with:
        spec:
          template:
            spec:
              volumes: [{name: pages, persistentVolumeClaim: {claimName: pages}}]
              containers: [{name: journal, volumeMounts: [{name: pages, mountPath: /pages}]}]
    - kubectl -n diary rollout status deployment/journal
    - kubectl -n diary exec deploy/journal -- sh -c 'echo monday > /pages/first'
  why: |
    A claim asks for storage without saying where it is. With no class named it gets the default one,
    whose provisioner makes a PersistentVolume to match. The pod refers only to the claim, so the next
    pod gets the same volume. Delete the pod, and read the file again.
wrong:
  - name: an emptyDir in the claim's place
    after_solution: true
    steps:
      - patch: deployment/journal
        with: {spec: {template: {spec: {volumes: [{name: pages, persistentVolumeClaim: null, emptyDir: {}}]}}}}
      - kubectl -n diary rollout status deployment/journal
      - kubectl -n diary exec deploy/journal -- sh -c 'echo monday > /pages/first'
alternatives:
  - name: the pod replaced afterwards
    after_solution: true
    steps: [kubectl -n diary delete pods -l app=journal]
