title: Upgrade the control plane and a worker
domain: architecture
level: exam
namespace: refit
monopolises: [versions, controlplane, node02]
task: |
  The cluster runs Kubernetes 1.34.3. With kubeadm, upgrade the control plane and the nodes `controlplane`
  and `node02` to 1.34.4, including their packages `kubeadm`, `kubelet` and `kubectl`. Leave `node01` alone.

  Drain `node02` before you upgrade its kubelet. At the end both nodes must be ready and schedulable,
  and the three packages held, as they are now.
setup:
  - {patch: node/node01, with: {spec: {unschedulable: true}}}
  - apply: |
      apiVersion: apps/v1
      kind: Deployment
      metadata: {name: passenger}
      spec:
        selector: {matchLabels: {app: passenger}}
        template:
          metadata: {labels: {app: passenger}}
          spec: {containers: [{name: web, image: "nginx:1.27"}]}
  - wait: {objects: pods, each: ready(self)}
  - {patch: node/node01, with: {spec: {unschedulable: false}}}
checks:
  - name: The control plane runs 1.34.4
    points: 2
    objects: pods
    namespace: kube-system
    selector: component in (kube-apiserver, kube-controller-manager, kube-scheduler)
    count: 3
    each: ["self.spec.containers[0].image.endsWith(':v1.34.4')", ready(self)]
  - name: The node controlplane is upgraded and in service
    all:
      - &upgraded
        object: node/controlplane
        expect: [self.status.nodeInfo.kubeletVersion == 'v1.34.4', ready(self), "!self.spec.?unschedulable.orValue(false)"]
      - &packages
        node: controlplane
        run: dpkg -l | grep kube; apt-mark showhold | sed 's/^/held /'
        contains: [held kubeadm, held kubelet, held kubectl, 1.34.4]
        lacks: 1.34.3
  - name: The node node02 is upgraded and in service
    all:
      - {<<: *upgraded, object: node/node02}
      - {<<: *packages, node: node02}
      - {node: node02, run: journalctl -u kubeadm | grep -i upgrade || echo kubeadm has not run here, lacks: has not run}
  - name: Its pods were moved away first
    objects: pods
    selector: app=passenger
    each: ["before.all(old, old.metadata.uid != self.metadata.uid)", ready(self)]
  - {name: node01 was left alone, guard: true, object: node/node01, expect: self.status.nodeInfo.kubeletVersion == 'v1.34.3'}
hints:
  - On each node kubeadm comes first. `apt-cache madison kubeadm` lists the versions, and `apt-mark unhold` frees a package.
  - Run `kubeadm upgrade plan` and `kubeadm upgrade apply` on `controlplane`. On a worker it is `kubeadm upgrade node`.
  - kubeadm does not upgrade the kubelet. Install it, restart it with `systemctl`, and do not forget `kubectl uncordon`.
solution:
  steps:
    - &control-plane
      node: controlplane
      run: |
        apt-get update
        apt-mark unhold kubeadm kubelet kubectl
        apt-get install -y kubeadm=1.34.4-1.1
        kubeadm upgrade apply v1.34.4 -y
        apt-get install -y kubelet=1.34.4-1.1 kubectl=1.34.4-1.1
        apt-mark hold kubeadm kubelet kubectl
        systemctl daemon-reload && systemctl restart kubelet
    - &answers {wait: {objects: pods, namespace: kube-system, selector: tier=control-plane, count: 4, each: ready(self)}}
    - &drain kubectl drain node02 --ignore-daemonsets
    - &worker
      node: node02
      run: |
        apt-get update
        apt-mark unhold kubeadm kubelet kubectl
        apt-get install -y kubeadm=1.34.4-1.1
        kubeadm upgrade node
        apt-get install -y kubelet=1.34.4-1.1 kubectl=1.34.4-1.1
        apt-mark hold kubeadm kubelet kubectl
        systemctl daemon-reload && systemctl restart kubelet
    - &uncordon kubectl uncordon node02
  why: |
    A kubelet may be older than the API server but never newer, so the control plane goes first. kubeadm
    upgrades it by rewriting the static pods' manifests. A kubelet is an ordinary package, and the VERSION
    in `kubectl get nodes` is that of the running one, so it changes only with the restart.
wrong:
  - {name: the worker left cordoned, steps: [*control-plane, *answers, *drain, *worker]}
  - {name: no drain, steps: [*control-plane, *answers, *worker]}
  - name: the worker's packages alone
    steps:
      - *control-plane
      - *answers
      - *drain
      - &install
        node: node02
        run: |
          apt-get install -y --allow-change-held-packages kubeadm=1.34.4-1.1 kubelet=1.34.4-1.1 kubectl=1.34.4-1.1
          apt-mark hold kubeadm kubelet kubectl
          systemctl restart kubelet
      - *uncordon
  - name: the control plane's packages alone
    steps: [{<<: *install, node: controlplane}, *drain, *install, *uncordon]
alternatives:
  - name: the control plane's node drained too
    steps: [kubectl drain controlplane --ignore-daemonsets, *control-plane, *answers, kubectl uncordon controlplane, *drain, *worker, *uncordon]
