title: Adapt manifests with a Kustomize overlay
domain: architecture
level: intermediate
namespace: seedbank
task: |
  `/opt/seedbank/base` on `controlplane` is a Kustomize base that other teams share. Do not change it.

  At the prompt of `minik8s ssh controlplane`, write an overlay of it in
  `/opt/seedbank/overlays/winter/kustomization.yaml`, and apply it. The overlay must:

  - put everything in the namespace `seedbank`, with names that start with `winter-`;
  - run 2 replicas, with the image `nginx:1.27`;
  - set `TEMPERATURE` to `-18` in the generated ConfigMap, and keep its other key.
setup:
  - node: controlplane
    run: |
      mkdir -p /opt/seedbank/base /opt/seedbank/overlays/winter && cd /opt/seedbank/base
      cat > kustomization.yaml <<'EOF'
      resources:
        - deployment.yaml
      configMapGenerator:
        - name: climate
          literals:
            - TEMPERATURE=4
            - HUMIDITY=15
      EOF
      cat > deployment.yaml <<'EOF'
      apiVersion: apps/v1
      kind: Deployment
      metadata:
        name: store
      spec:
        replicas: 1
        selector:
          matchLabels:
            app: store
        template:
          metadata:
            labels:
              app: store
          spec:
            containers:
              - name: store
                image: nginx:1.25
                envFrom:
                  - configMapRef:
                      name: climate
      EOF
checks:
  - name: The overlay's Deployment runs two pods of the new image
    all:
      - {file: /opt/seedbank/overlays/winter/kustomization.yaml, node: controlplane, contains: [base, winter-]}
      - object: deployment/winter-store
        expect:
          - self.status.readyReplicas == 2
          - self.spec.template.spec.containers[0].image == 'nginx:1.27'
      - node: controlplane
        run: grep -rhE 'replicas|1\.27' /opt/seedbank/overlays/winter
        contains: [replicas, "1.27"]
  - name: The pods get both settings from the generated ConfigMap
    all:
      - {pod: deployment/winter-store, run: 'echo "TEMPERATURE=$TEMPERATURE HUMIDITY=$HUMIDITY"', equals: TEMPERATURE=-18 HUMIDITY=15}
      - objects: configmaps
        where: self.metadata.name.startsWith('winter-climate') && self.data.TEMPERATURE == '-18'
  - name: The base is unchanged
    guard: true
    node: controlplane
    run: cat /opt/seedbank/base/*.yaml
    contains: ["replicas: 1", "nginx:1.25", TEMPERATURE=4]
    lacks: [winter, "namespace:"]
hints:
  - An overlay lists the base's folder, by a relative path, under `resources`. `kubectl apply -k FOLDER` applies it.
  - The fields are `namespace`, `namePrefix`, `replicas`, `images` and `configMapGenerator`. They use the base's names.
  - "A generator with the name of one in the base needs `behavior: merge`."
solution:
  steps:
    - &overlay
      node: controlplane
      run: |
        cat > /opt/seedbank/overlays/winter/kustomization.yaml <<EOF
        resources: [../../base]
        namespace: seedbank
        namePrefix: winter-
        replicas: [{name: store, count: 2}]
        images: [{name: nginx, newTag: "1.27"}]
        configMapGenerator:
          - {name: climate, behavior: merge, literals: [TEMPERATURE=-18]}
        EOF
    - &apply {command: kubectl apply -k /opt/seedbank/overlays/winter, files: controlplane}
  why: |
    Kustomize has no templates: it reads the base's objects and transforms them, inside kubectl. When it
    renames an object it mends the references to it. A generated ConfigMap's name ends in a hash of its
    data, so a new value changes the pod template, and the Deployment rolls out by itself.
wrong:
  - name: the ConfigMap replaced
    steps: [*overlay, {node: controlplane, run: sed -i s/merge/replace/ /opt/seedbank/overlays/winter/kustomization.yaml}, *apply]
  - name: the image changed in the base
    steps: [*overlay, {node: controlplane, run: sed -i s/1.25/1.27/ /opt/seedbank/base/deployment.yaml}, *apply]
  - name: scaled by hand
    steps:
      - *overlay
      - {node: controlplane, run: sed -i /replicas/d /opt/seedbank/overlays/winter/kustomization.yaml}
      - *apply
      - kubectl -n seedbank scale deployment winter-store --replicas=2
alternatives:
  - name: a patch in a file of its own
    steps:
      - *overlay
      - node: controlplane
        run: |
          cd /opt/seedbank/overlays/winter
          sed -i '/replicas/d; /images/d' kustomization.yaml
          echo 'patches: [{path: store.yaml}]' >> kustomization.yaml
          cat > store.yaml <<EOF
          apiVersion: apps/v1
          kind: Deployment
          metadata: {name: store}
          spec: {replicas: 2, template: {spec: {containers: [{name: store, image: "nginx:1.27"}]}}}
          EOF
      - *apply
