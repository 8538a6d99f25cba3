title: Find out why no pod gets a node
domain: troubleshooting
level: intermediate
namespace: signalbox
monopolises: [scheduler, controlplane]
task: |
  A colleague wanted one part of the control plane to log at level 4. Since then every new pod stays
  Pending, with no event: see the Deployment `points` in the namespace `signalbox`.

  Get that part running again, at log level 4, so that it places the pods. Do not change the
  Deployment. `minik8s ssh controlplane` logs you in to the control plane's node.
setup:
  - node: controlplane
    run: sed -i 's/^    - --leader-elect=true/&\n    - --log-level=4/' /etc/kubernetes/manifests/kube-scheduler.yaml
  - wait: {object: lease/kube-scheduler, namespace: kube-system, expect: "self.spec.?holderIdentity.orValue('') == ''"}
  - apply: |
      apiVersion: apps/v1
      kind: Deployment
      metadata: {name: points}
      spec:
        replicas: 2
        selector: {matchLabels: {app: points}}
        template:
          metadata: {labels: {app: points}}
          spec:
            containers: [{name: points, image: "nginx:1.27"}]
checks:
  - {name: The pods run, points: 2, objects: pods, selector: app=points, count: 2, each: ready(self)}
  - name: The part that was down runs, at log level 4
    object: pod/kube-scheduler-controlplane
    namespace: kube-system
    expect:
      - ready(self)
      - >-
        (self.spec.containers[0].command + self.spec.containers[0].?args.orValue([])).join(' ').matches(' --?v[= ]?4( |$)')
  - {name: The Deployment is as it was, guard: true, object: deployment/points, expect: self.spec.template.spec == before.spec.template.spec}
hints:
  - A pod that no node fits has a FailedScheduling event. One with no event has not been looked at. See `kubectl -n kube-system get pods`.
  - >-
    `kubectl logs` says why that pod ends. It is a static pod, so editing or deleting it through the API changes
    nothing: its manifest is a file in /etc/kubernetes/manifests on controlplane.
  - Kubernetes' programs take their log level as `--v=N`, as kubectl does.
solution:
  steps:
    - {node: controlplane, run: sed -i s/--log-level=4/--v=4/ /etc/kubernetes/manifests/kube-scheduler.yaml}
  why: |
    The scheduler exits when it is given a flag that it does not know. Running pods do not need it, so
    only new ones showed the fault, and nothing was there to write an event about them. The kubelet
    watches the folder of manifests, and starts the pod anew when its file changes.
wrong:
  - {name: the mirror pod deleted, steps: [kubectl -n kube-system delete pod kube-scheduler-controlplane --wait=false]}
  - name: the flag dropped
    steps:
      - {node: controlplane, run: sed -i /--log-level/d /etc/kubernetes/manifests/kube-scheduler.yaml}
      - wait: {objects: pods, each: ready(self)}
  - name: the pods placed by hand
    steps: [{patch: deployment/points, with: {spec: {template: {spec: {nodeName: node01}}}}}]
alternatives:
  - name: moved away, mended with the short flag, and moved back
    steps:
      - node: controlplane
        run: |
          mv /etc/kubernetes/manifests/kube-scheduler.yaml /tmp
          sed -i s/--log-level=4/-v=4/ /tmp/kube-scheduler.yaml
          mv /tmp/kube-scheduler.yaml /etc/kubernetes/manifests
