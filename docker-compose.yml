# The four components as four services. See docs/compose.md.
#
#   docker compose up --build --detach --wait
#   kubectl --kubeconfig .minik8s/admin.kubeconfig get nodes

name: minik8s

x-container: &container
  build: .
  read_only: true
  tmpfs: [/tmp]
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]
  logging:
    driver: json-file
    options: {max-size: 4m, max-file: "2"}

x-component: &component
  <<: *container
  user: "10001"
  init: true
  restart: unless-stopped
  # Not until it is healthy: a manifest may keep it down, and only the kubelet's shell can mend that.
  depends_on:
    apiserver: {condition: service_started}

x-healthcheck: &healthcheck
  interval: 5s
  timeout: 5s
  retries: 3
  start_period: 30s

services:
  # Runs once at each `up`: writes or renews the keys, and the kubeconfig for the host.
  # It alone is root, since it must give some files to the host's user and some to the image's.
  setup:
    <<: *container
    user: "0"
    cap_add: [CHOWN, DAC_OVERRIDE, FOWNER]
    network_mode: none
    restart: "no"
    environment:
      MINIK8S_HOME: /state
    command:
      - compose-setup
      - --credentials=/credentials
      - --server=https://apiserver:6443
      - --owner-like=/project/docker-compose.yml
      - --published=apiserver=${MINIK8S_PORT:-6443}
      - --published=controller-manager=${MINIK8S_CONTROLLER_MANAGER_PORT:-10257}
      - --published=scheduler=${MINIK8S_SCHEDULER_PORT:-10259}
      - --published=kubelet=${MINIK8S_KUBELET_PORT:-10250}
    volumes:
      - ./.minik8s:/state
      - ./docker-compose.yml:/project/docker-compose.yml:ro
      - apiserver-credentials:/credentials/apiserver
      - controller-manager-credentials:/credentials/controller-manager
      - scheduler-credentials:/credentials/scheduler
      - kubelet-credentials:/credentials/kubelet

  apiserver:
    <<: *component
    command:
      - obey
      - apiserver
      - --control-plane-dir=/data/control-plane
      - --database=/data/apiserver/state.db
      - --service-cluster-ip-range=10.96.0.0/16
      - --service-account-issuer=https://kubernetes.default.svc.cluster.local
      - --service-account-key-file=/credentials/apiserver/sa.key
      - --service-account-signing-key-file=/credentials/apiserver/sa.key
      - --root-ca-file=/credentials/apiserver/ca.crt
      - --enable-bootstrap-token-auth=true
      - --install-addons=true
      - --kubelet-client-certificate=/credentials/apiserver/kubelet-client.crt
      - --kubelet-client-key=/credentials/apiserver/kubelet-client.key
      - --bind-address=0.0.0.0
      - --secure-port=6443
      - --tls-cert-file=/credentials/apiserver/tls.crt
      - --tls-private-key-file=/credentials/apiserver/tls.key
      - --client-ca-file=/credentials/apiserver/ca.crt
    depends_on:
      setup: {condition: service_completed_successfully}
    ports:
      - 127.0.0.1:${MINIK8S_PORT:-6443}:6443
    volumes:
      - apiserver-credentials:/credentials/apiserver:ro
      - control-plane:/data/control-plane:ro
      - apiserver-data:/data/apiserver
    healthcheck:
      <<: *healthcheck
      test: [CMD, minik8s, healthcheck, apiserver, --port=6443, --ca-file=/credentials/apiserver/ca.crt]

  controller-manager:
    <<: *component
    command:
      - obey
      - controller-manager
      - --control-plane-dir=/data/control-plane
      - --kubeconfig=/credentials/controller-manager/kubeconfig
      - --speed=${MINIK8S_SPEED:-1}
      - --controllers=*,bootstrapsigner,tokencleaner
      - --allocate-node-cidrs=true
      - --cluster-cidr=10.244.0.0/16
      - --service-cluster-ip-range=10.96.0.0/16
      - --root-ca-file=/credentials/controller-manager/ca.crt
      - --cluster-signing-cert-file=/credentials/controller-manager/ca.crt
      - --cluster-signing-key-file=/credentials/controller-manager/ca.key
      - --service-account-private-key-file=/credentials/controller-manager/sa.key
      - --bind-address=0.0.0.0
      - --secure-port=10257
      - --tls-cert-file=/credentials/controller-manager/tls.crt
      - --tls-private-key-file=/credentials/controller-manager/tls.key
      - --client-ca-file=/credentials/controller-manager/ca.crt
    ports:
      - 127.0.0.1:${MINIK8S_CONTROLLER_MANAGER_PORT:-10257}:10257
    volumes:
      - controller-manager-credentials:/credentials/controller-manager:ro
      - control-plane:/data/control-plane
    healthcheck:
      <<: *healthcheck
      test: [CMD, minik8s, healthcheck, controller-manager, --port=10257, --ca-file=/credentials/controller-manager/ca.crt]

  scheduler:
    <<: *component
    command:
      - obey
      - scheduler
      - --control-plane-dir=/data/control-plane
      - --kubeconfig=/credentials/scheduler/kubeconfig
      - --speed=${MINIK8S_SPEED:-1}
      - --bind-address=0.0.0.0
      - --secure-port=10259
      - --tls-cert-file=/credentials/scheduler/tls.crt
      - --tls-private-key-file=/credentials/scheduler/tls.key
      - --client-ca-file=/credentials/scheduler/ca.crt
    ports:
      - 127.0.0.1:${MINIK8S_SCHEDULER_PORT:-10259}:10259
    volumes:
      - scheduler-credentials:/credentials/scheduler:ro
      - control-plane:/data/control-plane
    healthcheck:
      <<: *healthcheck
      test: [CMD, minik8s, healthcheck, scheduler, --port=10259, --ca-file=/credentials/scheduler/ca.crt]

  kubelet:
    <<: *component
    command:
      - kubelet
      - --kubeconfig=/credentials/kubelet/kubeconfig
      - --speed=${MINIK8S_SPEED:-1}
      - --nodes=${MINIK8S_NODES:-2}
      - --root-dir=/data/kubelet
      - --image-dir=/images
      - --control-plane-dir=/data/control-plane
      - --bind-address=0.0.0.0
      - --secure-port=10250
      - --tls-cert-file=/credentials/kubelet/tls.crt
      - --tls-private-key-file=/credentials/kubelet/tls.key
      - --client-ca-file=/credentials/kubelet/ca.crt
    ports:
      - 127.0.0.1:${MINIK8S_KUBELET_PORT:-10250}:10250
    volumes:
      - kubelet-credentials:/credentials/kubelet:ro
      - kubelet-data:/data/kubelet
      - control-plane:/data/control-plane
    healthcheck:
      <<: *healthcheck
      test: [CMD, minik8s, healthcheck, kubelet, --port=10250, --ca-file=/credentials/kubelet/ca.crt]

volumes:
  # What the manifests on the node controlplane ask of the components that `obey` them.
  control-plane:
  apiserver-data:
  kubelet-data:
  apiserver-credentials:
  controller-manager-credentials:
  scheduler-credentials:
  kubelet-credentials:
