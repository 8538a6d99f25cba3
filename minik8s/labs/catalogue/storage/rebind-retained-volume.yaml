title: Get the data back from a released volume
domain: storage
level: exam
namespace: archive
task: |
  Someone deleted the claim `records` in the namespace `archive`, and the Deployment `clerk`
  cannot start without it. The data is still on the PersistentVolume `archive-records`.

  Create the claim `records` again, bound to that volume, so that `clerk` runs and finds its
  old files under `/records`. Do not delete the volume, and leave the Deployment as it is.
setup:
  - apply: |
      apiVersion: v1
      kind: PersistentVolume
      metadata: {name: archive-records}
      spec:
        capacity: {storage: 2Gi}
        accessModes: [ReadWriteOnce]
        persistentVolumeReclaimPolicy: Retain
        storageClassName: archive-shelf
        hostPath: {path: /mnt/archive-records}
        claimRef: {namespace: archive, name: records, uid: 5d0c3f0e-7a51-4c1b-9a0e-2f6d1b8c4e77}
        nodeAffinity:
          required:
            nodeSelectorTerms: [{matchExpressions: [{key: kubernetes.io/hostname, operator: In, values: [node01]}]}]
      ---
      apiVersion: apps/v1
      kind: Deployment
      metadata: {name: clerk}
      spec:
        selector: {matchLabels: {app: clerk}}
        template:
          metadata: {labels: {app: clerk}}
          spec:
            containers:
              - {name: clerk, image: "nginx:1.27", volumeMounts: [{name: records, mountPath: /records}]}
            volumes: [{name: records, persistentVolumeClaim: {claimName: records}}]
  - node: node01
    run: mkdir -p /mnt/archive-records && echo 'deed 1187, the old mill' > /mnt/archive-records/deeds.txt
  - wait: {object: pv/archive-records, expect: self.status.phase == 'Released'}
checks:
  - name: The claim is bound to the old volume
    object: pvc/records
    expect: [self.status.phase == 'Bound', self.spec.volumeName == 'archive-records']
  - name: The clerk finds its old files
    pod: deployment/clerk
    run: cat /records/deeds.txt
    contains: the old mill
  - name: The volume and the Deployment were kept
    guard: true
    all:
      - {object: pv/archive-records, kept: true}
      - {object: deployment/clerk, kept: true, expect: self.spec.template.spec == before.spec.template.spec}
hints:
  - Look at the volume's STATUS and CLAIM in `kubectl get pv`. A Released volume binds to nothing.
  - The volume's `spec.claimRef` still has the UID of the deleted claim. A new claim has another.
  - >-
    Remove `claimRef`. The new claim must ask for the volume's storage class and access mode, and no
    more than its size; otherwise it waits, or gets a new and empty volume.
solution:
  steps:
    - >-
      kubectl patch pv archive-records --type=json -p '[{"op": "remove", "path": "/spec/claimRef"}]'
    - apply: |
        apiVersion: v1
        kind: PersistentVolumeClaim
        metadata:
          name: records
        spec:
          storageClassName: archive-shelf
          volumeName: archive-records
          accessModes: [ReadWriteOnce]
          resources:
            requests: {storage: 2Gi}
  why: |
    With the policy Retain, a volume outlives its claim but stays reserved for it, by UID, so that no
    stranger is handed the data. Removing `claimRef` is the administrator's way to say that it may be
    used again. It turns Available, the claim binds, and the scheduler places the waiting pod.
wrong:
  - name: the claim alone
    steps:
      - apply: &claim |
          apiVersion: v1
          kind: PersistentVolumeClaim
          metadata: {name: records}
          spec: {storageClassName: archive-shelf, accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}
  - name: a new volume from the default class
    steps:
      - apply: |
          apiVersion: v1
          kind: PersistentVolumeClaim
          metadata: {name: records}
          spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 2Gi}}}
alternatives:
  - name: only the UID removed, and a smaller claim
    steps:
      - apply: *claim
      - {patch: pv/archive-records, with: {spec: {claimRef: {uid: null}}}}
