# What is on every node's disk at first, apart from keys and whatever names the node.

directories: >-
  /bin /dev /etc/cni/net.d /etc/kubernetes/manifests /etc/modules-load.d /etc/ssl/certs /etc/sysctl.d
  /etc/systemd/system/multi-user.target.wants /home /lib/modules /mnt /opt/cni/bin /proc /root /run/containerd /srv /sys
  /tmp /usr/bin /usr/local/bin /var/lib/containerd /var/lib/kubelet /var/log/containers /var/log/pods /var/tmp

links:
  /var/run: ../run
  /lib/systemd: ../usr/lib/systemd
  /usr/bin/bash: /bin/bash
  /usr/bin/env: /bin/env
  /etc/systemd/system/multi-user.target.wants/kubelet.service: /usr/lib/systemd/system/kubelet.service
  /etc/systemd/system/multi-user.target.wants/containerd.service: /usr/lib/systemd/system/containerd.service

files:
  /etc/os-release: |
    PRETTY_NAME="Ubuntu 24.04 LTS (simulated by minik8s)"
    NAME="Ubuntu"
    VERSION_ID="24.04"
    ID=ubuntu
    ID_LIKE=debian
  /etc/passwd: |
    root:x:0:0:root:/root:/bin/bash
    nobody:x:65534:65534:nobody:/nonexistent:/bin/false
  /etc/group: |
    root:x:0:
    nogroup:x:65534:
  /etc/fstab: |
    /dev/vda1 / ext4 defaults 0 1
  /etc/resolv.conf: |
    nameserver 172.30.0.1
  /etc/sysctl.conf: |
    # See also /etc/sysctl.d/.
  /etc/crictl.yaml: |
    runtime-endpoint: unix:///run/containerd/containerd.sock
  /etc/default/kubelet: |
    KUBELET_EXTRA_ARGS=
  /etc/apt/sources.list.d/kubernetes.list: |
    deb [signed-by=/etc/apt/keyrings/kubernetes-apt-keyring.gpg] https://pkgs.k8s.io/core:/stable:/v1.34/deb/ /
  /etc/cni/net.d/10-minik8s.conflist: |
    {"cniVersion": "1.0.0", "name": "minik8s", "plugins": [{"type": "bridge", "ipam": {"type": "host-local"}}]}
  /etc/containerd/config.toml: |
    version = 3

    [plugins.'io.containerd.cri.v1.runtime'.containerd.runtimes.runc.options]
      SystemdCgroup = true
  /root/.bashrc: |
    alias k=kubectl
    alias ll='ls -al'
  /usr/lib/systemd/system/containerd.service: |
    [Unit]
    Description=containerd container runtime

    [Service]
    ExecStart=/usr/bin/containerd
    Restart=always

    [Install]
    WantedBy=multi-user.target
  /usr/lib/systemd/system/kubelet.service: |
    [Unit]
    Description=kubelet: The Kubernetes Node Agent

    [Service]
    ExecStart=/usr/bin/kubelet
    Restart=always
    RestartSec=10

    [Install]
    WantedBy=multi-user.target
  /usr/lib/systemd/system/kubelet.service.d/10-kubeadm.conf: |
    [Service]
    Environment="KUBELET_KUBECONFIG_ARGS=--bootstrap-kubeconfig=/etc/kubernetes/bootstrap-kubelet.conf --kubeconfig=/etc/kubernetes/kubelet.conf"
    Environment="KUBELET_CONFIG_ARGS=--config=/var/lib/kubelet/config.yaml"
    # kubeadm writes this file. Your own flags go in the next.
    EnvironmentFile=-/var/lib/kubelet/kubeadm-flags.env
    EnvironmentFile=-/etc/default/kubelet
    ExecStart=
    ExecStart=/usr/bin/kubelet $KUBELET_KUBECONFIG_ARGS $KUBELET_CONFIG_ARGS $KUBELET_KUBEADM_ARGS $KUBELET_EXTRA_ARGS

# What `kubeadm join` adds.
joined:
  /var/lib/kubelet/kubeadm-flags.env: |
    KUBELET_KUBEADM_ARGS="--pod-infra-container-image=registry.k8s.io/pause:3.10.1"
  /var/lib/kubelet/config.yaml: |
    apiVersion: kubelet.config.k8s.io/v1beta1
    authentication:
      anonymous:
        enabled: false
      webhook:
        enabled: true
      x509:
        clientCAFile: /etc/kubernetes/pki/ca.crt
    authorization:
      mode: Webhook
    cgroupDriver: systemd
    clusterDNS:
    - 10.96.0.10
    clusterDomain: cluster.local
    containerRuntimeEndpoint: unix:///run/containerd/containerd.sock
    healthzBindAddress: 127.0.0.1
    healthzPort: 10248
    kind: KubeletConfiguration
    rotateCertificates: true
    staticPodPath: /etc/kubernetes/manifests
