title: Mend a node after a change went wrong
domain: troubleshooting
level: exam
namespace: quarry
monopolises: [node02]
task: |
  A colleague has just tried to limit `node02` to 60 pods, with notes written for another cluster.
  The node has not reported since, and within a minute it will show as NotReady.

  Get it Ready with that limit in force, so that the Deployment `crusher` in the namespace `quarry`
  runs on it. `minik8s ssh node02` logs you in.
setup:
  - node: node02
    run: |
      echo 'KUBELET_EXTRA_ARGS=--pod-limit=60' > /etc/default/kubelet
      sed -i 's|/run/containerd/containerd.sock|/run/crio/crio.sock|' /var/lib/kubelet/config.yaml
      systemctl restart kubelet
  - apply: |
      apiVersion: apps/v1
      kind: Deployment
      metadata: {name: crusher}
      spec:
        selector: {matchLabels: {app: crusher}}
        template:
          metadata: {labels: {app: crusher}}
          spec:
            nodeSelector: {kubernetes.io/hostname: node02}
            containers: [{name: crusher, image: "nginx:1.27"}]
checks:
  - name: The node is Ready, and runs the pod
    points: 2
    all:
      - {node: node02, run: 'echo "the kubelet is $(systemctl is-active kubelet)"', equals: the kubelet is active}
      - {object: node/node02, expect: ready(self)}
      - {objects: pods, selector: app=crusher, each: [ready(self), self.spec.nodeName == 'node02']}
  - {name: It takes at most 60 pods, object: node/node02, expect: self.status.capacity.pods == '60'}
hints:
  - On the node, `systemctl status kubelet` shows that it keeps failing, and `journalctl -u kubelet | tail` why.
  - >-
    `systemctl cat kubelet` names each file that its flags and its configuration come from. The limit is the
    flag `--max-pods`, or `maxPods` in the configuration. After each change, restart it and read the journal again.
  - Which container runtime does this node have? /etc/crictl.yaml has the address of its socket.
solution:
  steps:
    - &flag
      node: node02
      run: sed -i s/--pod-limit/--max-pods/ /etc/default/kubelet
    - &socket
      node: node02
      run: sed -i s,crio/crio.sock,containerd/containerd.sock, /var/lib/kubelet/config.yaml
    - &restart {node: node02, run: systemctl restart kubelet}
  why: |
    The kubelet exits at the first thing that it cannot use, and systemd starts it again, so the journal
    shows one fault at a time. The first was a flag that does not exist. The second was the socket of
    CRI-O, on a node that runs containerd. It reads its flags and its configuration only as it starts,
    and then reports the limit as the node's capacity.
wrong:
  - {name: only the flag, steps: [*flag, *restart]}
  - {name: the limit dropped, steps: [&unflag {node: node02, run: rm /etc/default/kubelet}, *socket, *restart]}
alternatives:
  - name: the limit in the configuration file
    steps: [*unflag, *socket, {node: node02, run: "echo 'maxPods: 60' >> /var/lib/kubelet/config.yaml"}, *restart]
