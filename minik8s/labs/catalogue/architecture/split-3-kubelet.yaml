title: "Who does what, 3: scheduled is not running"
domain: architecture
level: beginner
track: split
namespace: last-mile
monopolises: [node02]
task: |
  The pod `parcel` in the namespace `last-mile` has a node, as `kubectl get pods -o wide` shows, so
  neither a controller nor the scheduler has anything left to do. Yet it does not start.

  Find out which program on its node is not doing its part, and get this very pod running there.
  See to it that the program would also start after a reboot. `minik8s ssh NODE` opens a shell.
setup:
  - {node: node02, run: systemctl disable --now kubelet}
  - apply: |
      apiVersion: v1
      kind: Pod
      metadata: {name: parcel}
      spec:
        nodeName: node02
        tolerations: [{operator: Exists}]
        containers: [{name: parcel, image: "nginx:1.27"}]
checks:
  - name: The same pod is running
    points: 2
    object: pod/parcel
    kept: true
    expect: ready(self)
  - name: It would start after a reboot too
    node: node02
    run: systemctl is-enabled kubelet
hints:
  - A pod's status is written by the kubelet of its node. This one has none but the phase.
  - The kubelet is no pod, since it is what runs pods. Ask `systemctl status kubelet` on the node.
  - To start a service and to enable it are two things.
solution:
  steps:
    - {node: node02, run: systemctl enable --now kubelet}
  why: |
    Only the kubelet starts containers, and only it reports on them. While it is away, the API server
    still shows whatever it last said, and the node counts as Ready until its heartbeats have been
    missed for 40 seconds. On its return it lists the pods that bear its node's name, and starts them.
wrong:
  - name: started, but not enabled
    steps: [{node: node02, run: systemctl start kubelet}]
  - name: the pod made again on another node
    steps:
      - {node: node02, run: systemctl enable kubelet}
      - kubectl -n last-mile delete pod parcel --force
      - >-
        kubectl -n last-mile run parcel --image=nginx:1.27 --overrides='{"spec": {"nodeName": "node01"}}'
alternatives:
  - name: enabled, then restarted
    steps: [{node: node02, run: systemctl enable kubelet.service; systemctl restart kubelet}]
