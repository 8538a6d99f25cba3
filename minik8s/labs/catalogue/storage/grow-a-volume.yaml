title: Grow a volume that is in use
domain: storage
level: intermediate
namespace: winery
task: |
  The claim `barrels` in the namespace `winery` is too small. Grow it to 3Gi. The pod `vintner`
  must keep running, and keep its files.

  Also see to it that the volume's data would stay if someone deleted the claim.
setup:
  - apply: |
      apiVersion: storage.k8s.io/v1
      kind: StorageClass
      metadata: {name: winery-oak}
      provisioner: minik8s.io/hostpath
      ---
      apiVersion: v1
      kind: PersistentVolumeClaim
      metadata: {name: barrels}
      spec: {storageClassName: winery-oak, accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}
      ---
      apiVersion: v1
      kind: Pod
      metadata: {name: vintner}
      spec:
        containers: [{name: vintner, image: "nginx:1.27", volumeMounts: [{name: barrels, mountPath: /barrels}]}]
        volumes: [{name: barrels, persistentVolumeClaim: {claimName: barrels}}]
  - wait: {object: pod/vintner, expect: ready(self)}
  - {pod: vintner, run: echo riesling > /barrels/north}
checks:
  - name: The claim has grown to 3Gi
    points: 2
    object: pvc/barrels
    expect: quantity(self.status.capacity.storage) == quantity('3Gi')
  - name: Its volume would outlive it
    objects: pv
    with: {claim: {object: pvc/barrels}}
    where: self.metadata.name == claim.spec.volumeName
    each: self.spec.persistentVolumeReclaimPolicy == 'Retain'
  - name: The pod still runs, with its files
    guard: true
    all:
      - {object: pod/vintner, kept: true}
      - {object: pvc/barrels, kept: true}
      - {pod: vintner, run: cat /barrels/north, equals: riesling}
hints:
  - The size is changed in the claim, not in the volume. Try it, and read the refusal.
  - A StorageClass has to allow expansion, and that field of it can be changed.
  - The class's reclaim policy counts only for new volumes. An existing volume has its own.
solution:
  steps:
    - {patch: storageclass/winery-oak, with: {allowVolumeExpansion: true}}
    - {patch: pvc/barrels, with: {spec: {resources: {requests: {storage: 3Gi}}}}}
    - {command: "kubectl -n winery get pvc barrels -o 'jsonpath={.spec.volumeName}'", save: VOLUME}
    - >-
      kubectl patch pv ${VOLUME} -p '{"spec": {"persistentVolumeReclaimPolicy": "Retain"}}'
  why: |
    The API server lets a bound claim ask for more only if its class allows expansion. A controller then
    grows the volume, and the claim's status follows; the pod need not restart. The reclaim policy was
    copied from the class when the volume was made, so it is the volume that has to be changed.
wrong:
  - name: only the volume's number changed
    steps:
      - {command: "kubectl -n winery get pvc barrels -o 'jsonpath={.spec.volumeName}'", save: VOLUME}
      - >-
        kubectl patch pv ${VOLUME} -p '{"spec": {"persistentVolumeReclaimPolicy": "Retain", "capacity": {"storage": "3Gi"}}}'
  - name: grown, but not retained
    steps:
      - {patch: storageclass/winery-oak, with: {allowVolumeExpansion: true}}
      - {patch: pvc/barrels, with: {spec: {resources: {requests: {storage: 3Gi}}}}}
