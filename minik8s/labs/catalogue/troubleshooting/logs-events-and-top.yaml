title: Gather the facts with logs, events and top
domain: troubleshooting
level: intermediate
namespace: weather
task: |
  The night shift wants three facts about the namespace `weather`. Mend nothing. Put them in a
  ConfigMap `findings` there, under these keys:

  - `busiest`: the name of the pod with the label `role=model` that uses the most CPU.
  - `fault`: the fault code that a container of the pod `station` logged just before it crashed.
    It has been restarted since.
  - `reason`: the reason, one word, of the Warning event about the pod `radar`.
setup:
  - apply: |
      apiVersion: v1
      kind: Pod
      metadata: {name: model-rain, labels: {role: model}}
      spec:
        nodeName: node01
        containers:
          - name: model
            image: polinux/stress
            command: [stress, --cpu, "2", --vm, "1", --vm-bytes, 90M]
            resources: {requests: {cpu: 40m}, limits: {cpu: 60m}}
      ---
      apiVersion: v1
      kind: Pod
      metadata: {name: model-wind, labels: {role: model}}
      spec:
        nodeName: node01
        containers:
          - {name: model, image: polinux/stress, command: [stress, --cpu, "1"], resources: {requests: {cpu: 10m}, limits: {cpu: 180m}}}
      ---
      apiVersion: v1
      kind: Pod
      metadata: {name: model-frost, labels: {role: model}}
      spec:
        nodeName: node01
        containers: [{name: model, image: "nginx:1.27", resources: {requests: {cpu: 50m}, limits: {cpu: 500m}}}]
      ---
      apiVersion: v1
      kind: Pod
      metadata: {name: maps, labels: {role: drawing}}
      spec:
        nodeName: node01
        containers:
          - {name: maps, image: polinux/stress, command: [stress, --cpu, "1"], resources: {requests: {cpu: 10m}, limits: {cpu: 250m}}}
      ---
      apiVersion: v1
      kind: Pod
      metadata: {name: station}
      spec:
        nodeName: node01
        terminationGracePeriodSeconds: 1
        containers:
          - {name: display, image: "nginx:1.27"}
          - name: barometer
            image: busybox:1.36
            command:
              - sh
              - -c
              - |
                echo 'reading the pressure'
                [ -e /state/calibrated ] && exec sleep infinity
                touch /state/calibrated
                echo "giving up, with fault code $(echo 1013 hPa | md5sum | cut -c1-6)"
                exit 1
            volumeMounts: [{name: state, mountPath: /state}]
        volumes: [{name: state, emptyDir: {}}]
      ---
      apiVersion: v1
      kind: Pod
      metadata: {name: radar}
      spec:
        nodeName: node01
        containers: [{name: radar, image: "nginx:1.27", volumeMounts: [{name: licence, mountPath: /etc/radar}]}]
        volumes: [{name: licence, secret: {secretName: radar-licence}}]
  - wait: {object: pod/station, expect: "self.status.containerStatuses.exists(c, c.restartCount > 0)"}
checks:
  - {name: The busiest model, object: configmap/findings, expect: "self.data.busiest.trim() in ['model-wind', 'pod/model-wind']"}
  - {name: The fault code, object: configmap/findings, expect: self.data.fault.contains('7806bc')}
  - {name: The event's reason, object: configmap/findings, expect: self.data.reason.trim().lowerAscii() == 'failedmount'}
hints:
  - "`kubectl top pods` shows what pods use, which is not what they request. It takes `-l` and `--sort-by`."
  - >-
    `kubectl describe pod` shows which container was restarted. `kubectl logs` takes `-c` to choose it, and
    `--previous` for its last run.
  - "`kubectl events --for pod/radar` has a REASON column. `kubectl create configmap` takes several `--from-literal`."
solution:
  steps:
    - kubectl -n weather top pods -l role=model --sort-by=cpu
    - kubectl -n weather logs station -c barometer --previous
    - kubectl -n weather events --for pod/radar
    - >-
      kubectl -n weather create configmap findings
      --from-literal=busiest=model-wind --from-literal=fault=7806bc --from-literal=reason=FailedMount
  why: |
    Each source answers its own question. `top` shows what containers use now, whatever they request.
    A log holds what a program said; the kubelet keeps that of one earlier run, for `--previous`. Events
    hold what Kubernetes did or could not do, and are all there is for a container that never started.
wrong:
  - name: the busiest of all pods
    steps:
      - >-
        kubectl -n weather create configmap findings
        --from-literal=busiest=maps --from-literal=fault=7806bc --from-literal=reason=FailedMount
  - name: the present log, and the pod's status
    steps:
      - >-
        kubectl -n weather create configmap findings
        --from-literal=busiest=model-wind --from-literal=fault=1 --from-literal=reason=ContainerCreating
alternatives:
  - name: the whole line of the log
    steps:
      - {command: kubectl -n weather logs station -c barometer --previous --tail=1, save: LINE}
      - >-
        kubectl -n weather create configmap findings
        --from-literal=busiest=model-wind --from-literal=fault=${LINE} --from-literal=reason=FailedMount
