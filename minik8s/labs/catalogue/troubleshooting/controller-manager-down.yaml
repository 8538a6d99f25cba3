title: Mend a cluster that accepts everything and does nothing
domain: troubleshooting
level: exam
namespace: switchboard
monopolises: [controller-manager, controlplane]
task: |
  The control plane was tidied up yesterday. Today the Deployment and the Service `operator` were
  created in the namespace `switchboard`. Both are correct, and both were accepted, but there is not
  even a Pending pod.

  Mend the control plane, so that `http://operator` answers in that namespace, and so that any other
  new Deployment and Service would work too. `minik8s ssh controlplane` logs you in to its node.
setup:
  - node: controlplane
    run: |
      sed -i -e 's,^      path: /etc/kubernetes/pki$,      path: /etc/kubernetes/certs,' \
        -e 's/--controllers=.*/&,-endpointslice/' /etc/kubernetes/manifests/kube-controller-manager.yaml
  - wait:
      object: lease/kube-controller-manager
      namespace: kube-system
      expect: self.spec.?holderIdentity.orValue('') == ''
  - apply: |
      apiVersion: apps/v1
      kind: Deployment
      metadata: {name: operator}
      spec:
        selector: {matchLabels: {app: operator}}
        template:
          metadata: {labels: {app: operator}}
          spec:
            containers: [{name: operator, image: "hashicorp/http-echo:1.0", args: [-text=Putting you through]}]
      ---
      apiVersion: v1
      kind: Service
      metadata: {name: operator}
      spec: {selector: {app: operator}, ports: [{port: 80, targetPort: 5678}]}
checks:
  - {name: The Deployment has its pod, object: deployment/operator, expect: self.status.readyReplicas >= 1}
  - name: The Service answers, with no help by hand
    all:
      - {request: "http://operator", contains: Putting you through}
      - objects: endpointslices
        selector: kubernetes.io/service-name=operator,endpointslice.kubernetes.io/managed-by=endpointslice-controller.k8s.io
hints:
  - Which program turns a Deployment into pods? Find its pod in `kube-system`, and read its log.
  - >-
    The file that it misses is on the node. A container sees only what is mounted, so follow `volumeMounts` to
    `volumes` in /etc/kubernetes/manifests/kube-controller-manager.yaml.
  - >-
    If the pod runs and the Service refuses, look for its EndpointSlices. In `--controllers`, a name after a minus
    is switched off.
solution:
  steps:
    - &mount
      node: controlplane
      run: sed -i s,/etc/kubernetes/certs,/etc/kubernetes/pki, /etc/kubernetes/manifests/kube-controller-manager.yaml
    - &controllers
      node: controlplane
      run: sed -i s/,-endpointslice// /etc/kubernetes/manifests/kube-controller-manager.yaml
  why: |
    The API server only stores objects; the controller manager acts on them. Its volume led to a folder
    without the certificates, so it could not open a file that was plainly there on the node. Once it ran,
    one of its controllers was still off: the one that lists a Service's pods in EndpointSlices. Older
    Services went on working from the slices that they had.
wrong:
  - {name: only the volume, steps: [*mount, wait: {object: deployment/operator, expect: self.status.readyReplicas == 1}]}
  - {name: only the controllers, steps: [*controllers]}
  - name: an EndpointSlice by hand
    steps:
      - *mount
      - wait: {object: deployment/operator, expect: self.status.readyReplicas == 1}
      - {command: "kubectl -n switchboard get pods -o jsonpath={.items[0].status.podIP}", save: ADDRESS}
      - apply: |
          apiVersion: discovery.k8s.io/v1
          kind: EndpointSlice
          metadata: {name: operator, labels: {kubernetes.io/service-name: operator}}
          addressType: IPv4
          ports: [{port: 5678}]
          endpoints: [{addresses: ["${ADDRESS}"]}]
alternatives:
  - name: the whole flag removed
    steps: [*mount, {node: controlplane, run: sed -i /--controllers=/d /etc/kubernetes/manifests/kube-controller-manager.yaml}]
