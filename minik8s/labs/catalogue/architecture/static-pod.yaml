title: Run a pod from a node's own files
domain: architecture
level: intermediate
namespace: sentry
task: |
  A pod in the namespace `sentry` comes back whenever it is deleted, although no controller made it.

  1. Remove it for good.
  2. Have the kubelet of `node01` run a static pod `lookout` in that namespace, with the image `nginx:1.27`
     and the label `duty=watch`.

  `minik8s ssh NODE` opens a shell on a node.
setup:
  - node: node01
    run: |
      mkdir -p /etc/kubernetes/manifests
      cat > /etc/kubernetes/manifests/temporary-fix.yaml <<'EOF'
      apiVersion: v1
      kind: Pod
      metadata:
        name: stowaway
        namespace: sentry
      spec:
        containers:
          - name: web
            image: httpd:2.4
      EOF
  - wait: {object: pod/stowaway-node01}
checks:
  - name: The old pod is gone for good
    all:
      - {object: pod/stowaway-node01, absent: true}
      - {node: node01, run: "grep -ls 'name: stowaway' /etc/kubernetes/manifests/*", exit: any, lacks: manifests}
  - name: The kubelet of node01 runs the new one from a file
    points: 2
    object: pod/lookout-node01
    expect:
      - self.metadata.annotations['kubernetes.io/config.source'] == 'file'
      - self.metadata.labels.duty == 'watch'
      - self.spec.containers[0].image.endsWith('nginx:1.27')
      - ready(self)
hints:
  - The pod's name ends in its node's, and `kubectl describe` says that the node controls it.
  - "`staticPodPath` in `/var/lib/kubelet/config.yaml` names the folder. A file's name need not be its pod's: use `grep`."
  - The kubelet reads every file there whose name does not start with a dot, whatever its ending. Move the old one out.
solution:
  steps:
    - {node: node01, run: rm /etc/kubernetes/manifests/temporary-fix.yaml}
    - &lookout
      input: kubectl -n sentry run lookout --image=nginx:1.27 --labels=duty=watch --dry-run=client -o yaml
      node: node01
      run: cat > /etc/kubernetes/manifests/lookout.yaml
  why: |
    A kubelet runs the manifests in its folder without the scheduler or the API server, which is how the
    control plane itself starts. What kubectl shows is a mirror pod, a read-only copy. Deleting that
    leaves the containers running, and the kubelet makes the copy again.
wrong:
  - name: only the mirror pod deleted
    steps: [*lookout, kubectl -n sentry delete pod stowaway-node01 --wait=false]
  - name: the old file renamed in place
    steps: [*lookout, {node: node01, run: cd /etc/kubernetes/manifests && mv temporary-fix.yaml temporary-fix.yaml.bak}]
  - name: an ordinary pod with the mirror's name
    steps:
      - &move {node: node01, run: mv /etc/kubernetes/manifests/temporary-fix.yaml /root/}
      - kubectl -n sentry run lookout-node01 --image=nginx:1.27 --labels=duty=watch
alternatives:
  - name: the old file moved away, and the new one in JSON
    steps:
      - *move
      - input: kubectl -n sentry run lookout --image=nginx:1.27 --labels=duty=watch --dry-run=client -o json
        node: node01
        run: cat > /etc/kubernetes/manifests/watch.json
