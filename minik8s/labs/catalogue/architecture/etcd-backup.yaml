title: Back up etcd
domain: architecture
level: intermediate
namespace: timecapsule
needs: [controlplane]
task: |
  Maintenance is planned for tonight. On `controlplane`:

  1. Save a snapshot of the cluster's etcd, as it is now, to `/opt/timecapsule/tonight.db`. Keep last
     week's snapshot, which is in the same folder.
  2. Find the certificate that etcd shows to its clients. Write the line that
     `openssl x509 -noout -serial` prints for it to `/opt/timecapsule/serial.txt`.
setup:
  - node: controlplane
    run: |
      mkdir -p /opt/timecapsule && cd /etc/kubernetes/pki/etcd
      etcdctl snapshot save /opt/timecapsule/last-week.db --cacert=ca.crt --cert=server.crt --key=server.key
      sha256sum /opt/timecapsule/last-week.db > /opt/timecapsule/last-week.sha256
  - apply: "{apiVersion: v1, kind: ConfigMap, metadata: {name: this-week}, data: {news: not in the old snapshot}}"
checks:
  - name: There is a new snapshot
    points: 2
    node: controlplane
    run: |
      cd /opt/timecapsule && etcdutl snapshot status tonight.db || exit
      if cmp -s tonight.db last-week.db; then echo "it is a copy of last week's"; exit 1; fi
  - name: The serial number is that of etcd's serving certificate
    node: controlplane
    run: |
      cat /opt/timecapsule/serial.txt &&
      grep -qF "$(openssl x509 -noout -serial -in /etc/kubernetes/pki/etcd/server.crt)" /opt/timecapsule/serial.txt
  - {name: Last week's snapshot was kept, guard: true, node: controlplane, run: sha256sum -c /opt/timecapsule/last-week.sha256}
hints:
  - etcd runs as a static pod. Its flags in `/etc/kubernetes/manifests/etcd.yaml` name its address and its files.
  - etcd has an authority of its own, and lets in only clients with a certificate from it.
  - "`etcdctl snapshot save FILE` needs `--cacert`, `--cert` and `--key`. The certificate for clients is etcd's `--cert-file`."
solution:
  steps:
    - &save
      node: controlplane
      run: |
        etcdctl snapshot save /opt/timecapsule/tonight.db --endpoints=https://127.0.0.1:2379 \
          --cacert=/etc/kubernetes/pki/etcd/ca.crt \
          --cert=/etc/kubernetes/pki/etcd/server.crt --key=/etc/kubernetes/pki/etcd/server.key
    - &serial
      node: controlplane
      run: openssl x509 -noout -serial -in /etc/kubernetes/pki/etcd/server.crt > /opt/timecapsule/serial.txt
  why: |
    Every object of the cluster is in etcd, so one snapshot holds them all, at one revision, Secrets
    included. It holds no volume's contents and no file of a node. etcd trusts its own authority and not
    the cluster's, so that a user's certificate cannot be used to go around the API server.
wrong:
  - name: the old snapshot copied
    steps: [*serial, {node: controlplane, run: cp /opt/timecapsule/last-week.db /opt/timecapsule/tonight.db}]
  - name: the cluster's authority in place of etcd's
    steps:
      - *serial
      - node: controlplane
        may_fail: true
        run: |
          cd /etc/kubernetes/pki
          etcdctl snapshot save /opt/timecapsule/tonight.db --cacert=ca.crt --cert=apiserver.crt --key=apiserver.key
  - name: the certificate for peers
    steps: [*save, {node: controlplane, run: openssl x509 -noout -serial -in /etc/kubernetes/pki/etcd/peer.crt > /opt/timecapsule/serial.txt}]
alternatives:
  - name: variables, and the API server's client certificate
    steps:
      - *serial
      - node: controlplane
        run: |
          cd /etc/kubernetes/pki
          export ETCDCTL_API=3 ETCDCTL_CACERT=etcd/ca.crt ETCDCTL_CERT=apiserver-etcd-client.crt ETCDCTL_KEY=apiserver-etcd-client.key
          etcdctl snapshot save /opt/timecapsule/tonight.db
