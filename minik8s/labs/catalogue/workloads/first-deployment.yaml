title: Run your first Deployment
domain: workloads
level: beginner
namespace: bakery
task: |
  The bakery wants a web site. In the namespace `bakery`, create a Deployment named `site`
  that keeps 3 pods of the image `nginx:1.27` running.

  Then delete one of its pods, and watch what happens.
checks:
  - name: The Deployment runs nginx:1.27
    object: deployment/site
    expect: self.spec.template.spec.containers.exists(c, c.image.endsWith('nginx:1.27'))
  - name: It keeps three pods ready
    object: deployment/site
    expect: [self.spec.replicas == 3, self.status.readyReplicas == 3, self.status.updatedReplicas == 3]
  - name: Each pod serves a page
    request: http://localhost
    from: {pod: deployment/site}
hints:
  - "`kubectl create` can write a Deployment for you, with no YAML. Every command needs `-n bakery`."
  - "`kubectl create deployment --help` shows flags for the image and the number of replicas."
solution:
  steps:
    - kubectl -n bakery create deployment site --image=nginx:1.27 --replicas=3
  why: |
    A Deployment states a wish: three pods made from one template. Its controller creates a
    ReplicaSet for that template, and the ReplicaSet's controller keeps counting the pods.
    Delete one, and the count is short, so another is made, under a new name.
wrong:
  - name: one replica
    steps: [kubectl -n bakery create deployment site --image=nginx:1.27]
  - name: in the default namespace
    steps: [kubectl create deployment site --image=nginx:1.27 --replicas=3]
alternatives:
  - name: a manifest with other labels and the image's full name
    steps:
      - apply: |
          apiVersion: apps/v1
          kind: Deployment
          metadata: {name: site}
          spec:
            replicas: 3
            selector: {matchLabels: {tier: front}}
            template:
              metadata: {labels: {tier: front}}
              spec:
                containers: [{name: server, image: "docker.io/library/nginx:1.27"}]
