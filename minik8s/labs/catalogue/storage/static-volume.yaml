title: Offer a node's folder as a volume
domain: storage
level: intermediate
namespace: gallery
task: |
  The folder `/srv/gallery` on `node01` holds a web page. The Deployment `frames` in the namespace
  `gallery` is to serve it, but its claim `pictures` is Pending: nothing provisions its class.

  Create a PersistentVolume `gallery-pictures` of 5Gi for that folder, to which the claim binds.
  Pods that use the volume must only ever be placed on `node01`, and the data must stay if the
  claim is deleted. Do not change the claim or the Deployment.
setup:
  - node: node01
    run: mkdir -p /srv/gallery && echo 'still life with pears' > /srv/gallery/index.html
  - apply: |
      apiVersion: v1
      kind: PersistentVolumeClaim
      metadata: {name: pictures}
      spec:
        storageClassName: gallery-wall
        accessModes: [ReadOnlyMany]
        selector: {matchLabels: {collection: permanent}}
        resources: {requests: {storage: 3Gi}}
      ---
      apiVersion: apps/v1
      kind: Deployment
      metadata: {name: frames}
      spec:
        replicas: 2
        selector: {matchLabels: {app: frames}}
        template:
          metadata: {labels: {app: frames}}
          spec:
            containers:
              - {name: frames, image: "nginx:1.27", volumeMounts: [{name: pictures, mountPath: /usr/share/nginx/html}]}
            volumes: [{name: pictures, persistentVolumeClaim: {claimName: pictures, readOnly: true}}]
checks:
  - name: The claim is bound to the volume
    object: pvc/pictures
    expect: [self.status.phase == 'Bound', self.spec.volumeName == 'gallery-pictures']
  - name: The volume has 5Gi, keeps its data and belongs to a node
    object: pv/gallery-pictures
    expect:
      - quantity(self.spec.capacity.storage) == quantity('5Gi')
      - self.spec.persistentVolumeReclaimPolicy == 'Retain'
      - >-
        self.spec.nodeAffinity.required.nodeSelectorTerms.all(t,
          (t.?matchExpressions.orValue([]) + t.?matchFields.orValue([])).exists(e, e.operator == 'In' && e.values == ['node01']))
  - name: Both pods serve the page
    request: http://localhost
    from: {pod: deployment/frames}
    contains: pears
  - name: The claim and the Deployment are unchanged
    guard: true
    all:
      - {object: pvc/pictures, kept: true}
      - {object: deployment/frames, expect: self.spec.template.spec == before.spec.template.spec}
hints:
  - Read the whole claim with `-o yaml`. A volume must match its class, its access mode, its size and its selector.
  - A `local` volume names a `path`. It has a `nodeAffinity` too, here on the label `kubernetes.io/hostname`.
solution:
  steps:
    - apply: |
        apiVersion: v1
        kind: PersistentVolume
        metadata:
          name: gallery-pictures
          labels: {collection: permanent}
        spec:
          storageClassName: gallery-wall
          capacity: {storage: 5Gi}
          accessModes: [ReadOnlyMany]
          persistentVolumeReclaimPolicy: Retain
          local: {path: /srv/gallery}
          nodeAffinity:
            required:
              nodeSelectorTerms:
                - matchExpressions:
                    - {key: kubernetes.io/hostname, operator: In, values: [node01]}
  why: |
    The volume controller binds a claim to the smallest free volume that meets all it asks for. A class
    is only a name to match here: no StorageClass object has to exist. The scheduler reads the volume's
    node affinity, so the pods go where the files are, with no word of that in the Deployment.
wrong:
  - name: without the label that the claim selects
    steps:
      - apply: |
          apiVersion: v1
          kind: PersistentVolume
          metadata: {name: gallery-pictures}
          spec:
            storageClassName: gallery-wall
            capacity: {storage: 5Gi}
            accessModes: [ReadOnlyMany]
            local: {path: /srv/gallery}
            nodeAffinity:
              required:
                nodeSelectorTerms: [{matchExpressions: [{key: kubernetes.io/hostname, operator: In, values: [node01]}]}]
  - name: a host path on any node
    steps:
      - apply: |
          apiVersion: v1
          kind: PersistentVolume
          metadata: {name: gallery-pictures, labels: {collection: permanent}}
          spec: {storageClassName: gallery-wall, capacity: {storage: 5Gi}, accessModes: [ReadOnlyMany], hostPath: {path: /srv/gallery}}
alternatives:
  - name: a host path with affinity, reserved for the claim
    steps:
      - apply: |
          apiVersion: v1
          kind: PersistentVolume
          metadata: {name: gallery-pictures}
          spec:
            storageClassName: gallery-wall
            capacity: {storage: 5Gi}
            accessModes: [ReadWriteOnce, ReadOnlyMany]
            claimRef: {namespace: gallery, name: pictures}
            hostPath: {path: /srv/gallery}
            nodeAffinity:
              required:
                nodeSelectorTerms: [{matchExpressions: [{key: kubernetes.io/hostname, operator: In, values: [node01]}]}]
