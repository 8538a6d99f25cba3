title: Grant rights across the cluster, and in one namespace
domain: architecture
level: exam
namespace: surveyors
task: |
  The group `surveyors` takes stock of the cluster. Its members have no rights yet.

  1. They must be able to get and list nodes and PersistentVolumes, and PersistentVolumeClaims in every
     namespace. The ClusterRole `surveyor` is bound to them already, and collects its rules from other
     ClusterRoles. Make it grant this, without changing how it collects them.
  2. In the namespace `surveyors` only, give them the rights of the built-in ClusterRole `edit`.

  Grant them nothing else.
setup:
  - apply: |
      apiVersion: rbac.authorization.k8s.io/v1
      kind: ClusterRole
      metadata: {name: surveyor}
      aggregationRule:
        clusterRoleSelectors: [{matchLabels: {survey.example.com/part-of: surveyor}}]
      ---
      apiVersion: rbac.authorization.k8s.io/v1
      kind: ClusterRoleBinding
      metadata: {name: surveyors}
      roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: surveyor}
      subjects: [{apiGroup: rbac.authorization.k8s.io, kind: Group, name: surveyors}]
checks:
  - name: They can take stock, through the ClusterRole surveyor
    points: 2
    all:
      - account: a-surveyor
        groups: surveyors
        can: [get nodes, list nodes, get pv, list pv, get pvc in *, list pvc in *]
      - object: clusterrole/surveyor
        expect: self.rules != null && self.rules.exists(r, 'nodes' in r.?resources.orValue([]))
  - name: They can edit in their own namespace
    account: a-surveyor
    groups: surveyors
    can: [create deployments, delete pods, get secrets, create pods/exec]
  - name: They have nothing else, and the role collects as before
    guard: true
    all:
      - account: a-surveyor
        groups: surveyors
        cannot: [patch nodes, watch nodes, delete pv, create pvc in default, list pods in default, create rolebindings]
      - {object: clusterrole/surveyor, expect: self.aggregationRule == before.aggregationRule}
hints:
  - Read `aggregationRule` in `kubectl get clusterrole surveyor -o yaml`. A controller overwrites that role's `rules`.
  - Create a second ClusterRole with the rules, and give it the label that the first selects.
  - >-
    A RoleBinding may refer to a ClusterRole. Try the result with
    `kubectl auth can-i --list -n surveyors --as=anyone --as-group=surveyors`.
solution:
  steps:
    - &role kubectl create clusterrole surveyor-stock --verb=get,list --resource=nodes,pv,pvc
    - &label kubectl label clusterrole surveyor-stock survey.example.com/part-of=surveyor
    - &edit kubectl -n surveyors create rolebinding surveyors-edit --clusterrole=edit --group=surveyors
  why: |
    The binding decides where a role holds: a ClusterRoleBinding everywhere, which alone covers nodes and
    volumes, and a RoleBinding in its namespace, even for a ClusterRole. An aggregated role's rules are
    the sum of the roles that it selects. That is how add-ons extend `view` and `edit` without editing them.
wrong:
  - name: rules written into the aggregated role
    steps:
      - *edit
      - patch: clusterrole/surveyor
        with: {rules: [{apiGroups: [""], resources: [nodes, persistentvolumes, persistentvolumeclaims], verbs: [get, list]}]}
  - name: edit everywhere
    steps: [*role, *label, kubectl create clusterrolebinding surveyors-edit --clusterrole=edit --group=surveyors]
  - name: a user in place of the group
    steps: [*role, *label, kubectl -n surveyors create rolebinding surveyors-edit --clusterrole=edit --user=surveyors]
alternatives:
  - name: two roles to collect
    steps:
      - *edit
      - kubectl create clusterrole survey-nodes --verb=get,list --resource=nodes
      - kubectl create clusterrole survey-storage --verb=get,list --resource=pv,pvc
      - kubectl label clusterrole survey-nodes survey-storage survey.example.com/part-of=surveyor
