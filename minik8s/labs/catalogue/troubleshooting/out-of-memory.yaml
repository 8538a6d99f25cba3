title: Find out what kills a container
domain: troubleshooting
level: intermediate
namespace: darkroom
task: |
  The Deployment `enlarger` in the namespace `darkroom` ran well in another namespace. Here its
  container dies as soon as it starts, and its log shows no error.

  Get one pod of it to stay up. Do not change the container's image, command or arguments, nor
  loosen or remove any rule of the namespace.
setup:
  - apply: |
      apiVersion: v1
      kind: LimitRange
      metadata: {name: house-rules}
      spec:
        limits: [{type: Container, default: {memory: 64Mi}, defaultRequest: {memory: 32Mi}, max: {memory: 300Mi}}]
      ---
      apiVersion: apps/v1
      kind: Deployment
      metadata: {name: enlarger}
      spec:
        selector: {matchLabels: {app: enlarger}}
        template:
          metadata: {labels: {app: enlarger}}
          spec:
            terminationGracePeriodSeconds: 1
            containers:
              - {name: enlarger, image: polinux/stress, command: [stress], args: [--vm, "1", --vm-bytes, 180M, --vm-hang, "0"]}
checks:
  - name: The enlarger stays up
    all:
      - object: deployment/enlarger
        expect: [self.status.readyReplicas == 1, self.status.updatedReplicas == 1, self.status.replicas == 1]
      # A container that is about to be killed is ready too, for a moment.
      - objects: pods
        selector: app=enlarger
        each: quantity(self.spec.containers[0].?resources.?limits.?memory.orValue('1Ei')).isGreaterThan(quantity('180Mi'))
  - name: It does the same work
    guard: true
    object: deployment/enlarger
    expect:
      - self.spec.template.spec.containers[0].image == before.spec.template.spec.containers[0].image
      - self.spec.template.spec.containers[0].command == before.spec.template.spec.containers[0].command
      - self.spec.template.spec.containers[0].args == before.spec.template.spec.containers[0].args
  - {name: The namespace's rules are as they were, guard: true, object: limitrange/house-rules, expect: self.spec == before.spec}
hints:
  - A process that is killed cannot log why. Look at Last State and Limits in `kubectl -n darkroom describe pod`.
  - The Deployment sets no limit, yet the pod has one. `kubectl describe namespace darkroom` shows where it comes from.
  - >-
    The arguments show how much memory the program takes. Give the container a limit above that, and
    no higher than the namespace's maximum. `kubectl set resources` can do it.
solution:
  steps:
    - kubectl -n darkroom set resources deployment/enlarger --limits=memory=256Mi
  why: |
    The program takes 180Mi. The namespace's LimitRange gives 64Mi to each container that names no
    limit, and the kernel kills one that goes over: OOMKilled, exit code 137. A limit of its own takes
    the place of the default. Above the maximum of 300Mi, the Deployment would be accepted but its pods
    refused, which only the ReplicaSet's events would tell you.
wrong:
  - {name: still too little, steps: [kubectl -n darkroom set resources deployment/enlarger --limits=memory=128Mi]}
  - {name: above the maximum, steps: [kubectl -n darkroom set resources deployment/enlarger --limits=memory=1Gi]}
  - {name: a request and no limit, steps: [kubectl -n darkroom set resources deployment/enlarger --requests=memory=256Mi]}
  - name: the LimitRange deleted
    steps: [delete: limitrange/house-rules, kubectl -n darkroom rollout restart deployment/enlarger]
alternatives:
  - name: the maximum, with a small request
    steps: [kubectl -n darkroom set resources deployment/enlarger --limits=memory=300Mi --requests=memory=100Mi]
