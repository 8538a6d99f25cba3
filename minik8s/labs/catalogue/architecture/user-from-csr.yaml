title: Admit a new user, and write her a kubeconfig
domain: architecture
level: exam
namespace: atelier
task: |
  Ingrid joins the group `restorers`, which has its rights in the namespace `atelier` already. Her key
  and her certificate request are `ingrid.key` and `ingrid.csr`, in `/opt/atelier` on `controlplane`.

  1. Have the cluster issue her a client certificate that lasts 7 days, through a
     CertificateSigningRequest named `ingrid`. Save it as `/opt/atelier/ingrid.crt`.
  2. `/opt/atelier/kubeconfig` has the cluster and her credentials. Edit it: add a context `atelier`
     that joins the two, with `atelier` as its namespace, and make that the current context.

  Someone else has asked for a certificate in her name. Deny that request.
setup:
  - node: controlplane
    save: REQUEST
    run: |
      mkdir -p /opt/atelier && cd /opt/atelier
      openssl genrsa -out ingrid.key 2048 2>/dev/null
      openssl req -new -key ingrid.key -subj /CN=ingrid/O=restorers -out ingrid.csr
      cat > kubeconfig <<EOF
      apiVersion: v1
      kind: Config
      clusters:
        - name: studio
          cluster:
            server: https://172.30.1.2:6443
            certificate-authority: /etc/kubernetes/pki/ca.crt
      users:
        - name: ingrid
          user:
            client-certificate: /opt/atelier/ingrid.crt
            client-key: /opt/atelier/ingrid.key
      EOF
      openssl genrsa -out other.key 2048 2>/dev/null
      openssl req -new -key other.key -subj /CN=ingrid/O=kubeadm:cluster-admins -out other.csr
      base64 < other.csr | tr -d '\n'
      rm other.key other.csr
  - apply: |
      apiVersion: certificates.k8s.io/v1
      kind: CertificateSigningRequest
      metadata: {name: ingrid-urgent}
      spec: {request: "${REQUEST}", signerName: kubernetes.io/kube-apiserver-client, usages: [client auth]}
      ---
      apiVersion: rbac.authorization.k8s.io/v1
      kind: RoleBinding
      metadata: {name: restorers}
      roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: edit}
      subjects: [{apiGroup: rbac.authorization.k8s.io, kind: Group, name: restorers}]
checks:
  - name: The cluster issued her a certificate for 7 days
    points: 2
    all:
      - object: csr/ingrid
        expect:
          - condition(self, 'Approved') && has(self.status.certificate)
          - self.spec.signerName == 'kubernetes.io/kube-apiserver-client'
          - self.spec.expirationSeconds == 604800
      - node: controlplane
        with: &issued {csr: {object: csr/ingrid}}
        run: echo {{ csr.status.certificate }} | base64 -d | openssl x509 -noout -subject
        contains: [ingrid, restorers]
  - name: The file holds that certificate
    node: controlplane
    with: *issued
    run: |
      issued=$(echo {{ csr.status.certificate }} | base64 -d | openssl x509 -noout -serial)
      saved=$(openssl x509 -noout -serial -in /opt/atelier/ingrid.crt) && echo "$saved" && [ "$saved" = "$issued" ]
  - name: Her kubeconfig has the context, and uses it
    file: /opt/atelier/kubeconfig
    node: controlplane
    expect:
      - yaml(self)['current-context'] == 'atelier'
      - >-
        type(yaml(self).contexts) == list && yaml(self).contexts.exists(c, type(c) == map && c.name == 'atelier' &&
        c.context == {'cluster': 'studio', 'user': 'ingrid', 'namespace': 'atelier'})
  - name: The other request is denied
    object: csr/ingrid-urgent
    expect: condition(self, 'Denied')
    show: self.?status.?conditions.orValue([]).map(c, c.type)
hints:
  - "`spec.request` is the file in base64, on one line. See `kubectl explain csr.spec` for the signer, the usages and the lifetime."
  - "`kubectl certificate` approves and denies. The certificate then appears in `status.certificate`, in base64 again."
  - "`kubectl config view` shows how your own kubeconfig writes `contexts` and `current-context`."
solution:
  steps:
    - {node: controlplane, run: base64 -w0 /opt/atelier/ingrid.csr, save: REQUEST}
    - apply: |
        apiVersion: certificates.k8s.io/v1
        kind: CertificateSigningRequest
        metadata:
          name: ingrid
        spec:
          request: ${REQUEST}
          signerName: kubernetes.io/kube-apiserver-client
          expirationSeconds: 604800
          usages: [client auth]
    - kubectl certificate approve ingrid
    - kubectl certificate deny ingrid-urgent
    - kubectl wait csr/ingrid --for=jsonpath={.status.certificate}
    - input: &certificate kubectl get csr ingrid -o jsonpath={.status.certificate}
      node: controlplane
      run: base64 -d > /opt/atelier/ingrid.crt
    - node: controlplane
      run: |
        cat >> /opt/atelier/kubeconfig <<EOF
        contexts:
          - name: atelier
            context: {cluster: studio, user: ingrid, namespace: atelier}
        current-context: atelier
        EOF
  why: |
    The API server believes any certificate from the cluster's authority: CN is the user, and each O a
    group. Approving is therefore the whole decision, and it cannot be taken back. Read a request first,
    with `kubectl describe csr`: the other one asked for the administrators' group. A context only names
    a cluster, a user and a default namespace; `kubectl config set-context` and `use-context` write the same.
wrong:
  - name: the certificate left in base64
    after_solution: true
    steps: [{input: *certificate, node: controlplane, run: cat > /opt/atelier/ingrid.crt}]
  - name: a context that is not the current one
    after_solution: true
    steps: [{node: controlplane, run: sed -i /current-context/d /opt/atelier/kubeconfig}]
  - name: the namespace beside the context, not in it
    after_solution: true
    steps: [{node: controlplane, run: "sed -i 's/, namespace: atelier}/}\\n    namespace: atelier/' /opt/atelier/kubeconfig"}]
  - name: a context without its dash
    after_solution: true
    steps: [{node: controlplane, run: "sed -i 's/- name: atelier/  name: atelier/' /opt/atelier/kubeconfig"}]
  - name: the waiting request approved, and its certificate saved
    steps:
      - kubectl certificate approve ingrid-urgent
      - kubectl wait csr/ingrid-urgent --for=jsonpath={.status.certificate}
      - {input: "kubectl get csr ingrid-urgent -o jsonpath={.status.certificate}", node: controlplane, run: base64 -d > /opt/atelier/ingrid.crt}
alternatives:
  - name: the context as kubectl writes it
    after_solution: true
    steps:
      - node: controlplane
        run: |
          sed -i '/^contexts:/,$d' /opt/atelier/kubeconfig
          cat >> /opt/atelier/kubeconfig <<EOF
          current-context: "atelier"
          contexts:
          - context:
              cluster: studio
              namespace: atelier
              user: ingrid
            name: atelier
          EOF
