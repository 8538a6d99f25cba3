title: Give each replica a volume and a name of its own
domain: storage
level: exam
namespace: vault
task: |
  In the namespace `vault`, run a StatefulSet `safe` with 2 pods of the image `nginx:1.27`.

  - Each pod gets a volume of its own, of 500Mi and the class `standard`, at `/var/lib/safe`. The
    claims are to be called `box-safe-0` and `box-safe-1`.
  - No second pod may ever use one of these volumes at the same time, even on the same node.
  - The claims must stay when the StatefulSet is scaled down, but go when it is deleted.
  - Other pods reach port 80 of the first as `safe-0.safe.vault.svc.cluster.local`.
checks:
  - name: Each pod has its own volume
    points: 2
    all:
      - objects: pvc
        where: self.metadata.name in ['box-safe-0', 'box-safe-1']
        count: 2
        each:
          - self.status.phase == 'Bound'
          - self.spec.storageClassName == 'standard'
          - quantity(self.spec.resources.requests.storage) == quantity('500Mi')
      - object: statefulset/safe
        expect:
          - self.status.readyReplicas == 2
          - self.spec.volumeClaimTemplates.exists(t, t.metadata.name == 'box')
          - >-
            self.spec.template.spec.containers.exists(c, c.image.endsWith('nginx:1.27')
              && c.volumeMounts.exists(m, m.name == 'box' && m.mountPath in ['/var/lib/safe', '/var/lib/safe/']))
  - name: A volume admits one pod only
    objects: pvc
    where: self.metadata.name.startsWith('box-safe-')
    each: self.spec.accessModes == ['ReadWriteOncePod']
  - name: The claims survive scaling, but not deletion
    object: statefulset/safe
    expect:
      - self.spec.persistentVolumeClaimRetentionPolicy.whenScaled == 'Retain'
      - self.spec.persistentVolumeClaimRetentionPolicy.whenDeleted == 'Delete'
  - name: The first pod answers to its name
    request: http://safe-0.safe.vault.svc.cluster.local
hints:
  - A claim's name is that of its entry in `volumeClaimTemplates`, then that of the pod.
  - ReadWriteOnce means one node, not one pod. There is a stricter mode.
  - See `kubectl explain statefulset.spec.persistentVolumeClaimRetentionPolicy`.
  - The pods' names come from a headless Service, which the StatefulSet names in `serviceName`.
solution:
  steps:
    - apply: |
        apiVersion: v1
        kind: Service
        metadata:
          name: safe
        spec:
          clusterIP: None
          selector: {app: safe}
          ports: [{port: 80}]
        ---
        apiVersion: apps/v1
        kind: StatefulSet
        metadata:
          name: safe
        spec:
          serviceName: safe
          replicas: 2
          persistentVolumeClaimRetentionPolicy: {whenScaled: Retain, whenDeleted: Delete}
          selector:
            matchLabels: {app: safe}
          template:
            metadata:
              labels: {app: safe}
            spec:
              containers:
                - name: safe
                  image: nginx:1.27
                  volumeMounts: [{name: box, mountPath: /var/lib/safe}]
          volumeClaimTemplates:
            - metadata: {name: box}
              spec:
                storageClassName: standard
                accessModes: [ReadWriteOncePod]
                resources:
                  requests: {storage: 500Mi}
  why: |
    A StatefulSet gives each pod a number, and makes a claim for that number from each template, so a
    replaced pod finds its own data again. With whenDeleted set to Delete it becomes the claims' owner,
    and the garbage collector removes them after it. The headless Service puts each pod's name into DNS.
wrong:
  - name: no Service
    after_solution: true
    steps: [delete: service/safe]
  - name: claims that go when scaled down
    after_solution: true
    steps: [{patch: statefulset/safe, with: {spec: {persistentVolumeClaimRetentionPolicy: {whenScaled: Delete}}}}]
alternatives:
  - name: scaled down and up again
    after_solution: true
    steps:
      - kubectl -n vault scale statefulset safe --replicas=1
      - kubectl -n vault scale statefulset safe --replicas=2
