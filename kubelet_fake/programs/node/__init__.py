"""Commands that only nodes have."""

PROGRAMS = {
    "crictl": "crictl",
    "etcd": "etcdctl etcdutl",
    "journal": "journalctl",
    "kernel": "sysctl modprobe lsmod swapon swapoff",
    "kubeadm": "kubeadm",
    "openssl": "openssl",
    "packages": "apt apt-get apt-cache apt-mark dpkg",
    "remote": "kubectl k helm vi vim nano",
    "sessions": "sudo su ssh scp",
    "systemd": "systemctl service kubelet containerd",
}
