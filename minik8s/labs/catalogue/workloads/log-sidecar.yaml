title: Bring a log file out with a sidecar
domain: workloads
level: exam
namespace: granary
task: |
  The container `grinder` of the Deployment `grinder`, in the namespace `granary`, writes its log to
  the file `/var/log/grinder/out.log`, where `kubectl logs` cannot see it.

  Add a container named `shipper`, of the image `busybox:1.36`, that runs beside it and prints
  that file as it grows. Share the folder through a volume. Do not change the command or the
  image of `grinder`.
setup:
  - apply: |
      apiVersion: apps/v1
      kind: Deployment
      metadata: {name: grinder}
      spec:
        selector: {matchLabels: {app: grinder}}
        template:
          metadata: {labels: {app: grinder}}
          spec:
            terminationGracePeriodSeconds: 1
            containers:
              - name: grinder
                image: busybox:1.36
                command: [sh, -c]
                args:
                  - >-
                    mkdir -p /var/log/grinder; n=0;
                    while true; do n=$((n + 1)); echo "$HOSTNAME ground sack $n" >> /var/log/grinder/out.log; sleep 2; done
checks:
  - name: The shipper runs beside the grinder
    objects: pods
    selector: app=grinder
    each:
      - ready(self)
      - >-
        (self.spec.containers + self.spec.?initContainers.orValue([])).exists(c,
          c.name == 'shipper' && c.image.endsWith('busybox:1.36'))
  - name: Its log shows the file as it grows
    points: 2
    all:
      - {logs: deployment/grinder, container: shipper, expect: "self.matches('ground sack ([2-9]|[0-9]{2})')"}
      - objects: pods
        selector: app=grinder
        each: >-
          (self.status.containerStatuses + self.status.?initContainerStatuses.orValue([])).exists(c,
            c.name == 'shipper' && has(c.state.running))
  - name: The grinder is unchanged
    guard: true
    object: deployment/grinder
    expect: >-
      self.spec.template.spec.containers.exists(c, c.name == 'grinder' && c.image == 'busybox:1.36'
        && c.args == before.spec.template.spec.containers[0].args)
    show: self.spec.template.spec.containers.map(c, c.name + ' runs ' + c.image)
hints:
  - Containers of a pod share its network, but not their files. An `emptyDir` volume must be mounted in both.
  - "`tail -F FILE` waits for a file to appear, and then follows it."
  - An entry under `initContainers` that has the restart policy Always is a sidecar. It starts first, and stops last.
solution:
  steps:
    - patch: deployment/grinder
      with:
        spec:
          template:
            spec:
              volumes: [{name: log, emptyDir: {}}]
              initContainers:
                - name: shipper
                  image: busybox:1.36
                  restartPolicy: Always
                  command: [tail, -n, "+1", -F, /var/log/grinder/out.log]
                  volumeMounts: [{name: log, mountPath: /var/log/grinder}]
              containers:
                - name: grinder
                  volumeMounts: [{name: log, mountPath: /var/log/grinder}]
  why: |
    `kubectl logs` shows only what a container prints. The emptyDir gives both containers the same
    folder, and `tail` turns the file into output. As a sidecar, the shipper starts before the grinder
    and outlives it, so no line is lost at either end. A second ordinary container works too.
wrong:
  - name: the volume only in the shipper
    steps:
      - patch: deployment/grinder
        with:
          spec:
            template:
              spec:
                volumes: [{name: log, emptyDir: {}}]
                containers:
                  - &shipper
                    name: shipper
                    image: busybox:1.36
                    command: [sh, -c, touch /logs/out.log; tail -f /logs/out.log]
                    volumeMounts: [{name: log, mountPath: /logs}]
  - name: a plain init container, which never ends
    after_solution: true
    steps:
      - {patch: deployment/grinder, with: {spec: {template: {spec: {initContainers: [{name: shipper, restartPolicy: null}]}}}}}
alternatives:
  - name: an ordinary container with another mount path
    steps:
      - patch: deployment/grinder
        with:
          spec:
            template:
              spec:
                volumes: [{name: log, emptyDir: {}}]
                containers: [*shipper, {name: grinder, volumeMounts: [{name: log, mountPath: /var/log/grinder}]}]
