title: Find out why a pod never starts
domain: troubleshooting
level: beginner
namespace: aquarium
task: |
  The aquarium's ticket office is the Deployment `tickets` in the namespace `aquarium`. It is
  meant to run 2 pods of the web server nginx, version 1.27, but none has ever started.

  Find out why, and mend the Deployment so that both run.
setup:
  - apply: |
      apiVersion: apps/v1
      kind: Deployment
      metadata: {name: tickets}
      spec:
        replicas: 2
        selector: {matchLabels: {app: tickets}}
        template:
          metadata: {labels: {app: tickets}}
          spec:
            containers: [{name: server, image: "ngnix:1.27"}]
checks:
  - name: The Deployment asks for the right server and version
    object: deployment/tickets
    expect: self.spec.template.spec.containers[0].image.matches('(^|/)nginx:1[.]27([.-].+)?$')
  - name: Two pods serve a page
    all:
      - object: deployment/tickets
        expect: [self.status.readyReplicas == 2, self.status.updatedReplicas == 2, self.status.replicas == 2]
      - {request: "http://localhost", from: {pod: deployment/tickets}}
hints:
  - Start with `kubectl -n aquarium get pods`, and read the STATUS column.
  - >-
    `kubectl -n aquarium describe pod NAME` ends with the pod's events. One of them names what the node
    tried to fetch. Read it letter by letter.
  - Change the Deployment, not its pods, with `kubectl set image` or `kubectl edit`.
solution:
  steps:
    - kubectl -n aquarium set image deployment/tickets server=nginx:1.27
  why: |
    The image was spelt `ngnix`. The API server accepts any name, so the mistake shows only when a
    kubelet tries to pull it: ErrImagePull, and ImagePullBackOff between tries. Pods are made from
    the Deployment's template, so that is the place to mend. A new template replaces the old pods.
wrong:
  - name: the pods deleted
    steps: [kubectl -n aquarium delete pods --all --wait=false]
  - name: the pods mended, and not their template
    steps:
      - wait: {objects: pods, count: 2}
      - kubectl -n aquarium set image pods --all server=nginx:1.27
  - name: the version lost
    steps: [kubectl -n aquarium set image deployment/tickets server=nginx]
alternatives:
  - name: made again, with the Alpine image
    steps:
      - delete: deployment/tickets
      - kubectl -n aquarium create deployment tickets --image=nginx:1.27-alpine --replicas=2
