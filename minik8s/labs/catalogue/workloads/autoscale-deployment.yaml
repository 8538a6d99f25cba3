title: Let a Deployment grow with its load
domain: workloads
level: intermediate
namespace: tickets
task: |
  The Deployment `booth` in the namespace `tickets` should follow its load.

  Create a HorizontalPodAutoscaler named `booth` that keeps it between 2 and 5 pods, and aims at
  an average CPU utilization of 60%. Before it scales down, it must wait out a stabilization
  window of 90 seconds.

  The autoscaler has to work, so give the container a CPU request of `50m`.
setup:
  - apply: |
      apiVersion: apps/v1
      kind: Deployment
      metadata: {name: booth}
      spec:
        selector: {matchLabels: {app: booth}}
        template:
          metadata: {labels: {app: booth}}
          spec:
            containers: [{name: booth, image: "nginx:1.27"}]
checks:
  - name: The autoscaler has its range and its target
    object: hpa/booth
    expect:
      - self.spec.scaleTargetRef.kind == 'Deployment' && self.spec.scaleTargetRef.name == 'booth'
      - self.spec.minReplicas == 2 && self.spec.maxReplicas == 5
      - >-
        self.spec.metrics.exists(m, m.type == 'Resource' && m.resource.name == 'cpu'
          && m.resource.target.averageUtilization == 60)
  - name: It waits 90 seconds before it scales down
    object: hpa/booth
    expect: self.spec.behavior.scaleDown.stabilizationWindowSeconds == 90
  - name: The pods request 50m of CPU
    objects: pods
    selector: app=booth
    each: quantity(self.spec.containers[0].resources.requests.cpu) == quantity('50m')
  - name: The Deployment has grown to the minimum
    object: deployment/booth
    expect: self.status.readyReplicas >= 2
hints:
  - "`kubectl autoscale` sets the range and the target, but has no flag for the window."
  - The window is under `spec.behavior`. See `kubectl explain hpa.spec.behavior.scaleDown`.
  - "`kubectl set resources` changes a request."
solution:
  steps:
    - kubectl -n tickets set resources deployment booth --requests=cpu=50m
    - kubectl -n tickets autoscale deployment booth --min=2 --max=5 --cpu=60%
    - patch: hpa/booth
      with: {spec: {behavior: {scaleDown: {stabilizationWindowSeconds: 90}}}}
  why: |
    Utilization is use divided by the request, so without a request the autoscaler has nothing to
    compute and shows <unknown>. It writes only the Deployment's replica count, and the usual
    controllers do the rest. The window makes it take the highest of its recent answers, so a short
    lull does not cost pods.
wrong:
  - name: no request
    steps:
      - kubectl -n tickets autoscale deployment booth --min=2 --max=5 --cpu=60%
      - {patch: hpa/booth, with: {spec: {behavior: {scaleDown: {stabilizationWindowSeconds: 90}}}}}
  - name: the window for scaling up
    steps:
      - kubectl -n tickets set resources deployment booth --requests=cpu=50m
      - kubectl -n tickets autoscale deployment booth --min=2 --max=5 --cpu=60%
      - {patch: hpa/booth, with: {spec: {behavior: {scaleUp: {stabilizationWindowSeconds: 90}}}}}
alternatives:
  - name: a manifest, and a limit that implies the request
    steps:
      - kubectl -n tickets set resources deployment booth --limits=cpu=0.05
      - apply: |
          apiVersion: autoscaling/v2
          kind: HorizontalPodAutoscaler
          metadata: {name: booth}
          spec:
            scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: booth}
            minReplicas: 2
            maxReplicas: 5
            metrics: [{type: Resource, resource: {name: cpu, target: {type: Utilization, averageUtilization: 60}}}]
            behavior: {scaleDown: {stabilizationWindowSeconds: 90}}
