title: Change the default storage class
domain: storage
level: intermediate
namespace: warehouse
monopolises: [default-storage-class]
task: |
  Create a StorageClass `warehouse-late` with the same provisioner as the class `standard`. Its volumes
  must be made only once a pod that uses them is being scheduled, and must be kept when their
  claim is deleted.

  Make it the cluster's only default class. Do not delete `standard`.

  Then create a claim `crates` for 1Gi of the new class in the namespace `warehouse`, and no pod. See
  what its status and its events say.
checks:
  - name: The class binds late and keeps its volumes
    object: storageclass/warehouse-late
    expect:
      - self.provisioner == 'minik8s.io/hostpath'
      - self.volumeBindingMode == 'WaitForFirstConsumer'
      - self.reclaimPolicy == 'Retain'
  - name: It is the only default
    objects: storageclasses
    where: self.metadata.annotations['storageclass.kubernetes.io/is-default-class'] == 'true'
    count: 1
    expect: self[0].metadata.name == 'warehouse-late'
    show: "'marked as the default'"
  - name: The claim waits for its first pod
    object: pvc/crates
    expect:
      - self.spec.storageClassName == 'warehouse-late'
      - quantity(self.spec.resources.requests.storage) == quantity('1Gi')
      - self.status.phase == 'Pending'
  - {name: The old class was kept, guard: true, object: storageclass/standard, kept: true}
hints:
  - "`kubectl get storageclass standard -o yaml` shows the provisioner, and the annotation that makes a default."
  - The two settings are `volumeBindingMode` and `reclaimPolicy`. Neither can be changed later.
  - Marking one class as the default does not unmark the other.
solution:
  steps:
    - apply: |
        apiVersion: storage.k8s.io/v1
        kind: StorageClass
        metadata:
          name: warehouse-late
          annotations: {storageclass.kubernetes.io/is-default-class: "true"}
        provisioner: minik8s.io/hostpath
        volumeBindingMode: WaitForFirstConsumer
        reclaimPolicy: Retain
    - kubectl annotate storageclass standard storageclass.kubernetes.io/is-default-class-
    - apply: |
        apiVersion: v1
        kind: PersistentVolumeClaim
        metadata:
          name: crates
        spec:
          accessModes: [ReadWriteOnce]
          resources:
            requests: {storage: 1Gi}
  why: |
    The API server writes the default class into each new claim that names none. With
    WaitForFirstConsumer the provisioner holds back until the scheduler has chosen a node for a pod,
    so that the volume is made where the pod can reach it. Until then, Pending is the healthy state.
wrong:
  - name: two defaults
    after_solution: true
    steps: [kubectl annotate storageclass standard storageclass.kubernetes.io/is-default-class=true]
  - name: the old class deleted
    after_solution: true
    steps: [delete: storageclass/standard]
alternatives:
  - name: the old annotation set to false
    after_solution: true
    steps: [kubectl annotate storageclass standard storageclass.kubernetes.io/is-default-class=false]
