title: "Who does what, 2: find the missing controller"
domain: architecture
level: beginner
track: split
namespace: relay
monopolises: [controller-manager]
task: |
  The controller manager is many small loops in one program, and each makes one kind of object
  from another. One of them is switched off here.

  The Deployment `baton` in the namespace `relay` wants 2 pods, and has none. Follow the chain with
  `kubectl -n relay get deployments,replicasets,pods`, and see where it breaks.

  Switch that controller on again, so that the pods appear. The controller manager's flags are in
  `/etc/kubernetes/manifests/kube-controller-manager.yaml`, on the node that
  `minik8s ssh controlplane` takes you to.
setup:
  - node: controlplane
    run: sed -i 's/--controllers=.*/&,-replicaset/' /etc/kubernetes/manifests/kube-controller-manager.yaml
  - wait:
      object: pod/kube-controller-manager-controlplane
      namespace: kube-system
      expect: [ready(self), "self.spec.containers[0].command.exists(w, w.endsWith('-replicaset'))"]
  - apply: |
      apiVersion: apps/v1
      kind: Deployment
      metadata: {name: baton}
      spec:
        replicas: 2
        selector: {matchLabels: {app: baton}}
        template:
          metadata: {labels: {app: baton}}
          spec:
            containers: [{name: baton, image: "nginx:1.27"}]
checks:
  - name: The Deployment has two ready pods
    object: deployment/baton
    expect: self.status.readyReplicas == 2
hints:
  - There is a ReplicaSet, so the Deployment's controller has done its part. Who should act next?
  - Look at the flag `--controllers`. A name with a minus before it is switched off.
  - Edit the file in place. The kubelet notices, and starts the controller manager again.
solution:
  steps:
    - node: controlplane
      run: sed -i "s/,-replicaset//" /etc/kubernetes/manifests/kube-controller-manager.yaml
  why: |
    The Deployment controller makes ReplicaSets and never a pod. The ReplicaSet controller makes pods
    and knows nothing of Deployments. Neither is told what to do: each compares what is wanted with
    what exists. So the one that comes back needs no record of what it missed, and catches up at once.
wrong:
  - name: pods made by hand
    steps:
      - kubectl -n relay run one --image=nginx:1.27 --labels=app=baton
      - kubectl -n relay run two --image=nginx:1.27 --labels=app=baton
  - name: a restart of the rollout
    steps: [kubectl -n relay rollout restart deployment baton]
alternatives:
  - name: the whole flag removed
    steps:
      - {node: controlplane, run: sed -i /--controllers=/d /etc/kubernetes/manifests/kube-controller-manager.yaml}
