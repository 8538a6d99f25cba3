title: Start a pod that waits for its storage
domain: troubleshooting
level: exam
namespace: cellar
task: |
  The pod of the Deployment `stocktake` in the namespace `cellar` is Pending, though the nodes have
  room. It should keep its files on the PersistentVolume `cellar-racks`, which was set up for it.

  Get it running on that volume. Change neither the volume nor the Deployment.
setup:
  - apply: |
      apiVersion: v1
      kind: PersistentVolume
      metadata: {name: cellar-racks}
      spec:
        capacity: {storage: 3Gi}
        accessModes: [ReadWriteOnce]
        storageClassName: cellar-local
        hostPath: {path: /mnt/cellar-racks}
      ---
      apiVersion: v1
      kind: PersistentVolumeClaim
      metadata: {name: bottles}
      spec: {storageClassName: cellar, accessModes: [ReadWriteMany], resources: {requests: {storage: 3Gi}}}
      ---
      apiVersion: apps/v1
      kind: Deployment
      metadata: {name: stocktake}
      spec:
        selector: {matchLabels: {app: stocktake}}
        template:
          metadata: {labels: {app: stocktake}}
          spec:
            containers: [{name: stocktake, image: "nginx:1.27", volumeMounts: [{name: stock, mountPath: /stock}]}]
            volumes: [{name: stock, persistentVolumeClaim: {claimName: bottles}}]
checks:
  - name: The pod runs, on the volume that was set up for it
    all:
      - {object: pvc/bottles, expect: [self.status.phase == 'Bound', self.spec.volumeName == 'cellar-racks']}
      - {objects: pods, selector: app=stocktake, each: ready(self)}
  - name: The volume and the Deployment are as they were
    guard: true
    all:
      - object: pv/cellar-racks
        kept: true
        expect:
          - self.spec.accessModes == before.spec.accessModes
          - self.spec.storageClassName == before.spec.storageClassName
          - self.spec.capacity == before.spec.capacity
      - {object: deployment/stocktake, expect: self.spec.template.spec == before.spec.template.spec}
hints:
  - The pod's event points to a claim. Go on with `kubectl -n cellar describe pvc`.
  - >-
    A claim binds to a volume of the same class, that has its access modes and at least its size. Compare
    all three with `kubectl get pv cellar-racks`.
  - Those fields of a claim cannot be edited. Save it as YAML, correct that, delete the claim, and create it again.
solution:
  steps:
    - delete: pvc/bottles
    - apply: |
        apiVersion: v1
        kind: PersistentVolumeClaim
        metadata:
          name: bottles
        spec:
          storageClassName: cellar-local
          accessModes: [ReadWriteOnce]
          resources:
            requests: {storage: 3Gi}
  why: |
    The scheduler does not place a pod whose claim is unbound. This claim named a class that no volume
    has, and asked for ReadWriteMany of a volume that offers only ReadWriteOnce. Its event spoke only of
    the class. An unbound claim holds no data, so it is safe to make it again, and the waiting pod finds
    the new one by its name.
wrong:
  - name: only the class
    steps:
      - delete: pvc/bottles
      - apply: |
          apiVersion: v1
          kind: PersistentVolumeClaim
          metadata: {name: bottles}
          spec: {storageClassName: cellar-local, accessModes: [ReadWriteMany], resources: {requests: {storage: 3Gi}}}
  - name: a new volume from the default class
    steps:
      - delete: pvc/bottles
      - apply: |
          apiVersion: v1
          kind: PersistentVolumeClaim
          metadata: {name: bottles}
          spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 3Gi}}}
  - name: the volume bent to the claim
    steps: [{patch: pv/cellar-racks, with: {spec: {storageClassName: cellar, accessModes: [ReadWriteMany]}}}]
alternatives:
  - name: a smaller claim that names the volume
    steps:
      - delete: pvc/bottles
      - apply: |
          apiVersion: v1
          kind: PersistentVolumeClaim
          metadata: {name: bottles}
          spec:
            storageClassName: cellar-local
            volumeName: cellar-racks
            accessModes: [ReadWriteOnce]
            resources: {requests: {storage: 1Gi}}
