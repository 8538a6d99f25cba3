title: Mend a cluster that does not answer
domain: troubleshooting
level: exam
namespace: default
monopolises: [apiserver, controlplane]
task: |
  After a security review, a colleague made some changes on the node `controlplane`. Since then every
  kubectl command fails. `minik8s ssh controlplane` still logs you in.

  Get the cluster to answer again. The review asked that the API server run with `--profiling=false`,
  so keep that.
setup:
  - node: controlplane
    run: |
      sed -i -e 's/^    - --secure-port=6443/&\n   - --profiling=false/' \
        -e 's/apiserver-etcd-client/apiserver-kubelet-client/' /etc/kubernetes/manifests/kube-apiserver.yaml
  - wait: {node: controlplane, run: crictl ps, lacks: kube-apiserver}
checks:
  - {name: The API server answers, points: 2, object: namespace/default}
  - name: It runs without profiling
    object: pod/kube-apiserver-controlplane
    namespace: kube-system
    expect:
      - ready(self)
      - "'--profiling=false' in self.spec.containers[0].command + self.spec.containers[0].?args.orValue([])"
hints:
  - >-
    Without the API, ask the node. `crictl ps -a` shows whether there is a container. If there is none, the
    kubelet never made one, and `journalctl -u kubelet` says why.
  - Once there is a container that exits, read its log with `crictl logs ID`, or under /var/log/pods.
  - >-
    etcd trusts only certificates from its own authority. Compare the `--etcd-` flags in the manifest with
    `ls /etc/kubernetes/pki`.
solution:
  steps:
    - &indent
      node: controlplane
      run: sed -i 's/^   - --profiling/ &/' /etc/kubernetes/manifests/kube-apiserver.yaml
    - &certificate
      node: controlplane
      run: sed -i '/--etcd-/s/kubelet-client/etcd-client/' /etc/kubernetes/manifests/kube-apiserver.yaml
  why: |
    The new line was indented one space short, so the manifest was not YAML, and the kubelet ran no pod
    from it. That shows only in the kubelet's journal. With that mended, the API server started and
    exited, which shows only in its container's log: it offered etcd the certificate that it has for
    kubelets, which comes from an authority that etcd does not trust.
wrong:
  - {name: only the YAML, steps: [*indent]}
  - {name: the kubelet restarted, steps: [{node: controlplane, run: systemctl restart kubelet}]}
  - name: the new line deleted
    steps:
      - {node: controlplane, run: sed -i /--profiling/d /etc/kubernetes/manifests/kube-apiserver.yaml}
      - *certificate
      - wait: {object: namespace/default}
alternatives:
  - name: another certificate of etcd's authority
    steps:
      - *indent
      - node: controlplane
        run: sed -i '/--etcd-/s,apiserver-kubelet-client,etcd/healthcheck-client,' /etc/kubernetes/manifests/kube-apiserver.yaml
