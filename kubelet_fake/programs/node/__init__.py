"""Commands that only nodes have."""

PROGRAMS = {
    "journal": "journalctl",
    "remote": "kubectl k helm vi vim nano",
    "sessions": "sudo su ssh scp",
    "systemd": "systemctl service kubelet containerd",
}
