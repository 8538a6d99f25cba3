title: Let an intern look, and nothing more
domain: architecture
level: beginner
namespace: newsroom
task: |
  The user `tomas` starts in the namespace `newsroom` today. With a Role `intern` and a RoleBinding
  `intern`, let him do this there, and nothing else:

  - get and list pods, and get their logs;
  - get and list Deployments;
  - get the ConfigMap `style-guide`, but no other.
setup:
  - apply: |
      apiVersion: v1
      kind: ConfigMap
      metadata: {name: style-guide}
      data: {rule: short words first}
      ---
      apiVersion: v1
      kind: ConfigMap
      metadata: {name: sources}
      data: {town-hall: the caretaker}
checks:
  - {name: He can read pods and their logs, account: tomas, can: [get pods, list pods, get pods/log]}
  - {name: He can read Deployments, account: tomas, can: [get deployments, list deployments]}
  - name: He can read the style guide, and no other ConfigMap
    account: tomas
    can: get configmaps named style-guide
    cannot: [get configmaps named sources, list configmaps]
  - name: The Role gives him that, and he has nothing else
    all:
      - {object: rolebinding/intern, expect: [self.roleRef.kind == 'Role', self.roleRef.name == 'intern']}
      - account: tomas
        cannot:
          - create pods
          - delete pods
          - watch pods
          - get pods/exec
          - patch deployments
          - list replicasets
          - get secrets
          - list services
          - update configmaps named style-guide
          - list pods in default
      - {account: someone-else, cannot: list pods}
hints:
  - "`kubectl auth can-i get pods --subresource=log -n newsroom --as=tomas` tries a permission, and `--list` shows all."
  - Logs are the subresource `pods/log`. Deployments are in the API group `apps`, and pods in the group `""`.
  - "`resourceNames` narrows every resource of its rule, so the ConfigMap needs a rule of its own."
solution:
  steps:
    - apply: |
        apiVersion: rbac.authorization.k8s.io/v1
        kind: Role
        metadata:
          name: intern
        rules:
          - {apiGroups: [""], resources: [pods], verbs: [get, list]}
          - {apiGroups: [""], resources: [pods/log], verbs: [get]}
          - {apiGroups: [apps], resources: [deployments], verbs: [get, list]}
          - {apiGroups: [""], resources: [configmaps], resourceNames: [style-guide], verbs: [get]}
    - &bind kubectl -n newsroom create rolebinding intern --role=intern --user=tomas
  why: |
    A Role lists what may be done in its namespace, and a RoleBinding says by whom. A request is allowed
    if one rule matches its verb, group, resource and name together. There is no object for a user:
    `tomas` is just the name that his credentials carry, so a binding can name him before he has any.
wrong:
  - name: one rule, with the name on everything
    steps:
      - kubectl -n newsroom create role intern --verb=get,list --resource=pods,pods/log,deployments,configmaps --resource-name=style-guide
      - *bind
  - name: one rule, with every ConfigMap
    steps: ["kubectl -n newsroom create role intern --verb=get,list --resource=pods,pods/log,deployments,configmaps", *bind]
  - name: bound to a ServiceAccount of that name
    after_solution: true
    steps: [{patch: rolebinding/intern, with: {subjects: [{kind: ServiceAccount, name: tomas, namespace: newsroom}]}}]
alternatives:
  - name: made by command, with one rule added
    steps:
      - kubectl -n newsroom create role intern --verb=get,list --resource=pods,pods/log,deployments
      - >-
        kubectl -n newsroom patch role intern --type=json -p '[{"op": "add", "path": "/rules/-", "value":
        {"apiGroups": [""], "resources": ["configmaps"], "resourceNames": ["style-guide"], "verbs": ["get"]}}]'
      - *bind
