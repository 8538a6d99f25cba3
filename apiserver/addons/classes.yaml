# The simulated proxy serves these. The ingress class has the name that most manifests ask for.
apiVersion: v1
kind: List
items:
  - apiVersion: networking.k8s.io/v1
    kind: IngressClass
    metadata:
      name: nginx
      annotations: {ingressclass.kubernetes.io/is-default-class: "true"}
    spec: {controller: minik8s.io/ingress-controller}
  - apiVersion: gateway.networking.k8s.io/v1
    kind: GatewayClass
    metadata: {name: nginx}
    spec: {controllerName: minik8s.io/gateway-controller}
