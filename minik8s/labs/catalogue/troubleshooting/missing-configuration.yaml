title: Start a pod that waits for its configuration
domain: troubleshooting
level: intermediate
namespace: kiosk
task: |
  The pod of the Deployment `till` in the namespace `kiosk` does not start, and has no log.

  Get it running. Its variable `OPENING_HOURS` must come from the hours in the ConfigMap
  `kiosk-settings`, and its file `/etc/till/pin` from the Secret that is already in the namespace.
  Other programs read both of these, so do not change them.
setup:
  - apply: |
      apiVersion: v1
      kind: ConfigMap
      metadata: {name: kiosk-settings}
      data: {opening-hours: "06:00-22:00", closing-day: Sunday}
      ---
      apiVersion: v1
      kind: Secret
      metadata: {name: till-pin}
      stringData: {pin: "730518"}
      ---
      apiVersion: apps/v1
      kind: Deployment
      metadata: {name: till}
      spec:
        selector: {matchLabels: {app: till}}
        template:
          metadata: {labels: {app: till}}
          spec:
            containers:
              - name: till
                image: nginx:1.27
                env: [{name: OPENING_HOURS, valueFrom: {configMapKeyRef: {name: kiosk-settings, key: opening_hours}}}]
                volumeMounts: [{name: pin, mountPath: /etc/till, readOnly: true}]
            volumes: [{name: pin, secret: {secretName: till-code}}]
checks:
  - name: The till has its PIN, from the Secret
    all:
      - {pod: deployment/till, run: cat /etc/till/pin, equals: "730518"}
      - object: deployment/till
        expect: >-
          self.spec.template.spec.volumes.exists(v, v.?secret.secretName.orValue('') == 'till-pin'
            || v.?projected.sources.orValue([]).exists(s, s.?secret.name.orValue('') == 'till-pin'))
  - name: The till has its hours, from the ConfigMap
    all:
      - {pod: deployment/till, run: 'echo "OPENING_HOURS=$OPENING_HOURS"', equals: "OPENING_HOURS=06:00-22:00"}
      - object: deployment/till
        expect: >-
          self.spec.template.spec.containers[0].env.exists(e,
            e.?valueFrom.configMapKeyRef.name.orValue('') == 'kiosk-settings')
  - name: The ConfigMap and the Secret are as they were
    guard: true
    all:
      - {object: configmap/kiosk-settings, expect: self.data == before.data}
      - {object: secret/till-pin, expect: self.data == before.data}
hints:
  - A container that was never created has no log. Read the events in `kubectl -n kiosk describe pod`.
  - Compare the name in the event with `kubectl -n kiosk get secrets`. Then look at the new pod, as there is more.
  - CreateContainerConfigError has its own event. Compare it with `kubectl -n kiosk get configmap kiosk-settings -o yaml`.
solution:
  steps:
    - &secret
      patch: deployment/till
      with: {spec: {template: {spec: {volumes: [{name: pin, secret: {secretName: till-pin}}]}}}}
    - &key
      patch: deployment/till
      with:
        spec:
          template:
            spec:
              containers: [{name: till, env: [{name: OPENING_HOURS, valueFrom: {configMapKeyRef: {key: opening-hours}}}]}]
  why: |
    The kubelet mounts a pod's volumes first, so a Secret that does not exist holds it in
    ContainerCreating, with FailedMount events. Only then does it work out the variables, and a key
    that does not exist gives CreateContainerConfigError. The first fault hid the second: after each
    repair, look again.
wrong:
  - {name: only the Secret, steps: [*secret]}
  - name: the key made optional
    steps:
      - *secret
      - patch: deployment/till
        with:
          spec:
            template:
              spec:
                containers: [{name: till, env: [{name: OPENING_HOURS, valueFrom: {configMapKeyRef: {optional: true}}}]}]
  - name: the hours written into the Deployment
    steps: [*secret, "kubectl -n kiosk set env deployment/till OPENING_HOURS=06:00-22:00"]
  - name: a copy of the Secret
    steps: [*key, kubectl -n kiosk create secret generic till-code --from-literal=pin=730518]
alternatives:
  - name: every key of the ConfigMap as a variable
    steps: [*secret, kubectl -n kiosk set env deployment/till --from=configmap/kiosk-settings]
