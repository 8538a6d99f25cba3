title: "Who does what, 5: follow a Deployment from wish to container"
domain: architecture
level: exam
track: split
namespace: chain
monopolises: [scheduler, controller-manager, node02]
task: |
  After some careless maintenance, the Deployment `links` in the namespace `chain` has no pods.
  There is more than one fault, and each shows only once the one before it is mended.

  Get both of its pods running on `node02`, where its template sends them. Do not change the
  Deployment, and do not create or bind pods by hand. Whatever was moved is still on its node,
  under `/root`.
setup:
  - {node: node02, run: systemctl stop kubelet}
  - node: controlplane
    run: |
      cd /etc/kubernetes/manifests
      mkdir -p /root/maintenance
      mv kube-controller-manager.yaml /root/maintenance/
      sed -i 's/- kube-scheduler$/- kube-schedular/' kube-scheduler.yaml
  - wait:
      - {object: pod/kube-controller-manager-controlplane, namespace: kube-system, absent: true}
      - object: pod/kube-scheduler-controlplane
        namespace: kube-system
        expect: self.spec.containers[0].command[0] == 'kube-schedular'
  - apply: |
      apiVersion: apps/v1
      kind: Deployment
      metadata: {name: links}
      spec:
        replicas: 2
        selector: {matchLabels: {app: links}}
        template:
          metadata: {labels: {app: links}}
          spec:
            nodeSelector: {kubernetes.io/hostname: node02}
            containers: [{name: links, image: "nginx:1.27"}]
checks:
  - name: The controllers have made the pods
    objects: pods
    where: self.metadata.ownerReferences[0].kind == 'ReplicaSet'
    count: 2
  - name: The scheduler has placed them
    all:
      - {object: pod/kube-scheduler-controlplane, namespace: kube-system, expect: ready(self)}
      - {objects: pods, selector: app=links, each: self.spec.nodeName == 'node02'}
  - name: The kubelet runs them
    object: deployment/links
    expect: self.status.readyReplicas == 2
  - name: The Deployment is unchanged
    guard: true
    object: deployment/links
    expect: self.spec.template.spec == before.spec.template.spec
hints:
  - "No ReplicaSet: a controller is missing. Pods with no node and no events: the scheduler. A node but no status: the kubelet."
  - "`kubectl -n kube-system get pods` shows the control plane, which runs from `/etc/kubernetes/manifests` on `controlplane`."
  - Describe the scheduler's pod, and read why it does not start. Then ask `systemctl` on `node02`.
solution:
  steps:
    - {node: controlplane, run: mv /root/maintenance/kube-controller-manager.yaml /etc/kubernetes/manifests/}
    - {node: controlplane, run: sed -i s/kube-schedular/kube-scheduler/ /etc/kubernetes/manifests/kube-scheduler.yaml}
    - {node: node02, run: systemctl start kubelet}
  why: |
    Each program leaves a mark of its own in the API: the controllers a ReplicaSet and pods, the scheduler
    a node's name, the kubelet a status. The first mark that is missing tells you where to look. The
    order of the repairs does not matter, since each picks up whatever work is waiting.
wrong:
  - name: the control plane alone
    steps:
      - {node: controlplane, run: mv /root/maintenance/kube-controller-manager.yaml /etc/kubernetes/manifests/}
      - {node: controlplane, run: sed -i s/kube-schedular/kube-scheduler/ /etc/kubernetes/manifests/kube-scheduler.yaml}
  - name: the scheduler bypassed
    steps:
      - {node: controlplane, run: mv /root/maintenance/kube-controller-manager.yaml /etc/kubernetes/manifests/}
      - {node: node02, run: systemctl start kubelet}
      - {patch: deployment/links, with: {spec: {template: {spec: {nodeName: node02}}}}}
