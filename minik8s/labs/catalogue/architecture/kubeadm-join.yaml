title: Join a rebuilt worker, and renew a certificate
domain: architecture
level: exam
namespace: recruit
needs: [controlplane]
monopolises: [node02]
task: |
  1. The machine `node02` has been rebuilt. It has its packages, but is no part of the cluster. Join it
     with kubeadm, so that the pod `welcome` in the namespace `recruit`, which waits for it, can run.
  2. Leave behind no bootstrap token that was made to last more than an hour.
  3. On `controlplane`, renew the certificate `apiserver-kubelet-client` with kubeadm, and no other.
     `/opt/recruit/serials.txt` is the auditor's record of the present ones; leave it as it is.
setup:
  - {node: node02, run: kubeadm reset -f}
  - delete: node/node02
  - node: controlplane
    run: |
      mkdir -p /opt/recruit && cd /etc/kubernetes/pki
      for name in apiserver apiserver-kubelet-client apiserver-etcd-client; do
        echo "$name $(openssl x509 -noout -serial -in $name.crt)"
      done > /opt/recruit/serials.txt
  - apply: |
      apiVersion: v1
      kind: Pod
      metadata: {name: welcome}
      spec:
        nodeSelector: {kubernetes.io/hostname: node02}
        containers: [{name: web, image: "nginx:1.27"}]
checks:
  - name: The node has joined, and runs the pod
    points: 3
    all:
      - {object: node/node02, expect: ready(self)}
      - {object: pod/welcome, expect: [ready(self), self.spec.nodeName == 'node02']}
      - {node: node02, run: ls /etc/kubernetes/kubelet.conf}
  - name: That one certificate was renewed
    node: controlplane
    run: |
      while read -r name serial; do
        now=$(openssl x509 -noout -serial -in /etc/kubernetes/pki/$name.crt) || exit
        [ "$now" = "$serial" ] || echo "renewed $name"
      done < /opt/recruit/serials.txt
    equals: renewed apiserver-kubelet-client
  - name: No token lasts more than an hour
    guard: true
    objects: secrets
    namespace: kube-system
    where: >-
      self.type == 'bootstrap.kubernetes.io/token' && (!has(self.data.expiration) ||
      timestamp(string(base64.decode(self.data.expiration))) > timestamp(self.metadata.creationTimestamp) + duration('61m'))
    count: 0
hints:
  - "On `controlplane`, `kubeadm token create --print-join-command` prints the whole command to run on the worker."
  - A token lasts a day, unless you give `--ttl`. `kubeadm token list` and `delete` clean up.
  - "`kubeadm certs check-expiration` lists the certificates by the names that `kubeadm certs renew` takes."
solution:
  steps:
    - {node: controlplane, run: kubeadm token create --ttl 1h --print-join-command, save: JOIN}
    - &join {node: node02, run: "${JOIN}"}
    - &renew {node: controlplane, run: kubeadm certs renew apiserver-kubelet-client}
  why: |
    The join command carries trust both ways. The hash lets the worker recognise the cluster's authority,
    and the token lets it ask for a client certificate, which its kubelet uses from then on. Whoever has
    the token can add a node, so it should not outlive its use. kubeadm's certificates last a year; on
    a real cluster, restart the component after you renew one.
wrong:
  - name: a token that lasts a day
    steps: [&token {node: controlplane, run: kubeadm token create --print-join-command, save: JOIN}, *join, *renew]
  - name: a token that never expires
    after_solution: true
    steps: [{node: controlplane, run: kubeadm token create --ttl 0}]
  - name: every certificate renewed
    after_solution: true
    steps: [{node: controlplane, run: kubeadm certs renew all}]
  - name: the kubelet started without joining
    steps: [*renew, {node: node02, run: systemctl restart kubelet, may_fail: true}]
alternatives:
  - name: the token deleted afterwards
    steps:
      - *token
      - *join
      - *renew
      - {node: controlplane, run: "kubeadm token delete $(kubeadm token list | awk 'NR > 1 { print $1 }')"}
