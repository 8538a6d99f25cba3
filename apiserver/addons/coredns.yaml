# Cluster DNS, under the names and labels that kubeadm gives it.
apiVersion: v1
kind: List
items:
  - apiVersion: v1
    kind: ServiceAccount
    metadata: {name: coredns, namespace: kube-system}
  - apiVersion: v1
    kind: ConfigMap
    metadata: {name: coredns, namespace: kube-system}
    data:
      Corefile: |
        .:53 {
            errors
            health
            ready
            kubernetes cluster.local in-addr.arpa ip6.arpa {
               pods insecure
               fallthrough in-addr.arpa ip6.arpa
               ttl 30
            }
            prometheus :9153
            forward . /etc/resolv.conf
            cache 30
            loop
            reload
            loadbalance
        }
  - apiVersion: v1
    kind: Service
    metadata:
      name: kube-dns
      namespace: kube-system
      labels: {k8s-app: kube-dns, kubernetes.io/cluster-service: "true", kubernetes.io/name: CoreDNS}
    spec:
      clusterIP: $DNS_ADDRESS
      selector: &labels {k8s-app: kube-dns}
      ports:
        - {name: dns, port: 53, protocol: UDP}
        - {name: dns-tcp, port: 53}
        - {name: metrics, port: 9153}
  - apiVersion: apps/v1
    kind: Deployment
    metadata: {name: coredns, namespace: kube-system, labels: *labels}
    spec:
      replicas: 2
      selector: {matchLabels: *labels}
      strategy: {rollingUpdate: {maxUnavailable: 1}}
      template:
        metadata: {labels: *labels}
        spec:
          serviceAccountName: coredns
          automountServiceAccountToken: false
          priorityClassName: system-cluster-critical
          dnsPolicy: Default
          # They start where kubeadm's do, which leaves the workers empty.
          affinity:
            nodeAffinity:
              preferredDuringSchedulingIgnoredDuringExecution:
                - weight: 100
                  preference:
                    matchExpressions: [{key: node-role.kubernetes.io/control-plane, operator: Exists}]
          tolerations:
            - {key: CriticalAddonsOnly, operator: Exists}
            - {key: node-role.kubernetes.io/control-plane, effect: NoSchedule}
          # There are no probes, so that an idle cluster does no work.
          containers:
            - name: coredns
              image: registry.k8s.io/coredns/coredns:v1.12.1
              args: [-conf, /etc/coredns/Corefile]
              ports:
                - {name: dns, containerPort: 53, protocol: UDP}
                - {name: dns-tcp, containerPort: 53}
                - {name: metrics, containerPort: 9153}
              resources:
                requests: {cpu: 100m, memory: 70Mi}
                limits: {memory: 170Mi}
              securityContext: {allowPrivilegeEscalation: false, readOnlyRootFilesystem: true}
              volumeMounts: [{name: config-volume, mountPath: /etc/coredns, readOnly: true}]
          volumes:
            - name: config-volume
              configMap: {name: coredns}
