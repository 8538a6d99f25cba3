title: Take the cluster back to a snapshot
domain: architecture
level: exam
namespace: registry
monopolises: [etcd, apiserver, controlplane]
task: |
  A faulty script has deleted the Deployment `registrar` in the namespace `registry`, with its ConfigMap,
  and has left a ConfigMap `debris` there. No one has the manifests.

  `/opt/backups/before-script.db` on `controlplane` is a snapshot of etcd from just before. Restore it into
  the new data directory `/var/lib/etcd-rescued`, and make the cluster run from there. Leave the old data
  directory where it is.
setup:
  - apply: |
      apiVersion: v1
      kind: ConfigMap
      metadata: {name: births}
      data: {index.html: 412 births this year}
      ---
      apiVersion: apps/v1
      kind: Deployment
      metadata: {name: registrar}
      spec:
        selector: {matchLabels: {app: registrar}}
        template:
          metadata: {labels: {app: registrar}}
          spec:
            containers:
              - {name: web, image: "nginx:1.27", volumeMounts: [{name: births, mountPath: /usr/share/nginx/html}]}
            volumes: [{name: births, configMap: {name: births}}]
  - wait: {objects: pods, each: ready(self)}
  - node: controlplane
    run: |
      mkdir -p /opt/backups && cd /etc/kubernetes/pki/etcd
      etcdctl snapshot save /opt/backups/before-script.db --cacert=ca.crt --cert=server.crt --key=server.key
  - delete: deployment/registrar
  - delete: configmap/births
  - apply: "{apiVersion: v1, kind: ConfigMap, metadata: {name: debris}}"
  - wait: {objects: pods, count: 0}
checks:
  - name: The cluster is as it was before the script
    points: 2
    all:
      - {object: configmap/debris, absent: true}
      - {request: "http://localhost", from: {pod: deployment/registrar}, contains: 412 births}
  - name: etcd runs from the new directory
    object: pod/etcd-controlplane
    namespace: kube-system
    expect:
      - self.spec.volumes.exists(v, has(v.hostPath) && v.hostPath.path.matches('^/var/lib/etcd-rescued/?$'))
      - ready(self)
    show: self.spec.volumes.filter(v, has(v.hostPath)).map(v, v.hostPath.path)
  - {name: The old data directory is still there, guard: true, node: controlplane, run: ls -d /var/lib/etcd/member}
hints:
  - "`etcdutl snapshot restore` only writes a directory. It needs no certificates, and the running etcd takes no notice."
  - etcd is a static pod. Its `--data-dir` is a path in its container; follow that to the `hostPath` volume in its manifest.
  - Change the volume's path in `/etc/kubernetes/manifests/etcd.yaml`. The kubelet then restarts etcd, which `crictl ps` shows.
solution:
  steps:
    - &restore {node: controlplane, run: etcdutl snapshot restore /opt/backups/before-script.db --data-dir /var/lib/etcd-rescued}
    - node: controlplane
      run: |
        sed -i 's,path: /var/lib/etcd$,path: /var/lib/etcd-rescued,' /etc/kubernetes/manifests/etcd.yaml
  why: |
    The cluster is whatever etcd holds. Once etcd starts on the restored directory, all that was made
    after the snapshot is gone, and all that was deleted is back. The controllers and kubelets then make
    the world match those objects, as always, which is why the registrar's container runs again.
wrong:
  - {name: restored without telling etcd, steps: [*restore]}
  - name: the flag changed, but not the volume
    steps:
      - *restore
      - {node: controlplane, run: "sed -i 's,--data-dir=/var/lib/etcd$,&-rescued,' /etc/kubernetes/manifests/etcd.yaml"}
alternatives:
  - name: the flag, the mount and the volume all changed
    steps:
      - *restore
      - {node: controlplane, run: "sed -i 's,/var/lib/etcd$,&-rescued,' /etc/kubernetes/manifests/etcd.yaml"}
