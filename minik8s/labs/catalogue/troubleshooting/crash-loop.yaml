title: End a crash loop
domain: troubleshooting
level: beginner
namespace: ferry
task: |
  The Deployment `timetable` in the namespace `ferry` should publish the sailings that are in the
  ConfigMap `sailings`, but its pod keeps restarting.

  Get the Service `timetable` to answer on port 80 with those sailings. The container's command
  is right, so leave it as it is.
setup:
  - apply: |
      apiVersion: v1
      kind: ConfigMap
      metadata: {name: sailings}
      data: {today.txt: "07:15 to Gull Island\n16:40 to Cape Thrift\n"}
      ---
      apiVersion: apps/v1
      kind: Deployment
      metadata: {name: timetable}
      spec:
        selector: {matchLabels: {app: timetable}}
        template:
          metadata: {labels: {app: timetable}}
          spec:
            terminationGracePeriodSeconds: 1
            containers:
              - name: timetable
                image: busybox:1.36
                command:
                  - sh
                  - -ec
                  - |
                    echo 'loading the sailings'
                    cp /etc/ferry/today.txt /var/www/index.html
                    echo 'serving on port 8080'
                    exec httpd -f -p 8080 -h /var/www
                volumeMounts: [{name: sailings, mountPath: /etc/ferries}]
            volumes: [{name: sailings, configMap: {name: sailings}}]
      ---
      apiVersion: v1
      kind: Service
      metadata: {name: timetable}
      spec: {selector: {app: timetable}, ports: [{port: 80, targetPort: 8080}]}
checks:
  - {name: The Service answers with the sailings, request: "http://timetable", contains: Gull Island}
  - name: The command is as it was
    guard: true
    object: deployment/timetable
    expect: self.spec.template.spec.containers[0].command == before.spec.template.spec.containers[0].command
hints:
  - CrashLoopBackOff says only that the container keeps ending. The container itself says why, in `kubectl logs`.
  - The log names a file. Compare its folder with the Mounts in `kubectl -n ferry describe pod`.
  - Correct the `mountPath` with `kubectl -n ferry edit deployment timetable`.
solution:
  steps:
    - >-
      kubectl -n ferry patch deployment timetable --type=json -p
      '[{"op": "replace", "path": "/spec/template/spec/containers/0/volumeMounts/0/mountPath", "value": "/etc/ferry"}]'
  why: |
    The ConfigMap was mounted at /etc/ferries, and the program looks in /etc/ferry. It ended with an
    error each time, and the kubelet started it again after ever longer pauses: that is all that
    CrashLoopBackOff means. Events tell you what Kubernetes could not do; for what the program could
    not do, read its log, with `--previous` if it has just been restarted.
wrong:
  - name: restarted
    steps: [kubectl -n ferry rollout restart deployment/timetable]
  - name: kept alive with sleep
    steps:
      - patch: deployment/timetable
        with: {spec: {template: {spec: {containers: [{name: timetable, command: [sleep, "3600"]}]}}}}
  - name: the command bent to the mount
    steps:
      - patch: deployment/timetable
        with:
          spec:
            template:
              spec:
                containers:
                  - {name: timetable, command: [sh, -c, "cp /etc/ferries/today.txt index.html; httpd -f -p 8080"]}
alternatives:
  - name: a second mount, of the one file
    steps:
      - patch: deployment/timetable
        with:
          spec:
            template:
              spec:
                containers:
                  - name: timetable
                    volumeMounts: [{name: sailings, mountPath: /etc/ferry/today.txt, subPath: today.txt}]
