title: Bring a silent node back
domain: troubleshooting
level: beginner
namespace: windmill
monopolises: [node02]
task: |
  Someone has just finished working on `node02`, and the node has not reported since. Within a
  minute `kubectl get nodes` will show it as NotReady. The Deployment `grinder` in the namespace
  `windmill` can run only there, and its pod does not start.

  Get the node Ready and the pod running on it, in a way that will outlast a reboot of the node.
  `minik8s ssh node02` logs you in.
setup:
  - {node: node02, run: systemctl disable --now kubelet}
  - apply: |
      apiVersion: apps/v1
      kind: Deployment
      metadata: {name: grinder}
      spec:
        selector: {matchLabels: {app: grinder}}
        template:
          metadata: {labels: {app: grinder}}
          spec:
            nodeSelector: {kubernetes.io/hostname: node02}
            containers: [{name: grinder, image: "nginx:1.27"}]
checks:
  - name: The node is Ready, and runs the pod
    points: 2
    all:
      - {node: node02, run: systemctl is-active kubelet}
      - {object: node/node02, expect: ready(self)}
      - {objects: pods, selector: app=grinder, each: [ready(self), self.spec.nodeName == 'node02']}
  - {name: It would come back after a reboot, node: node02, run: systemctl is-enabled kubelet, equals: enabled}
hints:
  - The Conditions in `kubectl describe node node02` name the program that stopped reporting.
  - That program is not a pod, but a service of the node. Log in, and run `systemctl status kubelet`.
  - The line `Active:` is about now, and the line `Loaded:` about the next boot. Each has its own `systemctl` command.
solution:
  steps:
    - {node: node02, run: systemctl enable --now kubelet}
  why: |
    The kubelet starts a node's pods and renews its heartbeat. When the heartbeat is overdue, the node
    controller marks the node NotReady, though it cannot know why. This kubelet was stopped and
    disabled. `start` runs it now, `enable` runs it at each boot, and `enable --now` does both.
wrong:
  - {name: started only, steps: [{node: node02, run: systemctl start kubelet}]}
  - {name: enabled only, steps: [{node: node02, run: systemctl enable kubelet}]}
  - {name: on the wrong node, steps: [{node: controlplane, run: systemctl enable --now kubelet}]}
alternatives:
  - {name: restarted and then enabled, steps: [{node: node02, run: sudo systemctl restart kubelet.service; sudo systemctl enable kubelet}]}
