"""Logging in to a node, its services, its static pods, and kubeadm."""

import pytest

from tests.harness.waiting import eventually

DROP_IN = "/usr/lib/systemd/system/kubelet.service.d/10-kubeadm.conf"
CONFIG, KUBECONFIG = "/var/lib/kubelet/config.yaml", "/etc/kubernetes/kubelet.conf"
POD = "{apiVersion: v1, kind: Pod, metadata: {name: %s}, spec: {containers: [{name: main, image: %s}]}}"


def test_a_command_has_its_input_output_and_exit_code(machines):
    done = machines.attempt(
        "ssh", "node01", "--", "cat > note; sudo ssh node02 hostname; cat note >&2; exit 7", stdin="hi"
    )
    assert (done.stdout, done.stderr, done.returncode) == ("node02\n", "hi", 7)
    assert "The nodes are: controlplane, node01" in machines.refusal("ssh", "node99")
    assert machines.minik8s("shell", stdin="ssh node02 hostname", env={"SHELL": "/bin/sh"}) == "node02"


def test_no_real_key_is_on_a_node(machines):
    everything = machines.on("controlplane", "find /etc /var/lib /root -type f | xargs cat")
    assert "BEGIN EC PRIVATE KEY" in everything
    for key in machines.home.rglob("*.key"):
        assert key.read_text().splitlines()[2] not in everything


def test_systemctl_and_the_commands_agree(machines):
    assert "--config=/var/lib/kubelet/config.yaml" in machines.on("node01", "ps aux | grep bin/kubele[t]")
    machines.fails_on("node01", "systemctl stop kubelet; ps aux | grep bin/kubele[t]")
    assert "already stopped" in machines.minik8s("stop", "node/node01")
    machines.wait_for_node("node01", "NotReady")
    machines.minik8s("start", "node/node01")
    assert machines.on("node01", "systemctl is-active kubelet") == "active"
    machines.wait_for_node("node01", "Ready")


@pytest.mark.parametrize(
    ("path", "edit", "reason"),
    [
        (DROP_IN, "s,/usr/bin/kubelet,/usr/local/kubelet,", "spawning /usr/local/kubelet: No such file"),
        ("/etc/default/kubelet", "s/=/=--wings=2/", "unknown flag: --wings"),
        (CONFIG, "s/ca.crt/no.crt/", "unable to load client CA file /etc/kubernetes/pki/no.crt"),
        (CONFIG, "s/^kind/  kind/", "failed to load kubelet config file"),
        (KUBECONFIG, "s/6443/6444/", "dial tcp 172.30.1.2:6444: connect: connection refused"),
        (KUBECONFIG, "s/current.pem/old.pem/", "unable to read client-certificate"),
    ],
)
def test_a_wrong_file_takes_the_kubelet_down(machines, path, edit, reason):
    restart = "systemctl daemon-reload; systemctl restart kubelet"
    machines.on("node01", f"cp {path} /tmp/good; sed -i '{edit}' {path}; {restart}")
    assert reason in machines.on("node01", "journalctl -u kubelet -n 4")
    assert "journalctl -u kubelet" in machines.refusal("start", "node/node01")
    machines.on("node01", f"cp /tmp/good {path}; {restart}")
    assert "already running" in machines.minik8s("start", "node/node01")


def test_the_kubelet_needs_containerd_and_no_swap(machines):
    assert "no such file" in machines.fails_on("node01", "systemctl stop containerd; crictl ps")
    machines.on("node01", "swapon -a; systemctl restart kubelet containerd")
    assert "swap on is not supported" in machines.fails_on("node01", "systemctl status kubelet")
    assert machines.on("node01", "swapoff -a; systemctl is-active kubelet") == "active"


def test_a_static_pod_has_a_mirror(machines):
    def uid():
        return machines.kubectl("get", "pod", "web-node02", "-o=jsonpath={.metadata.uid}")

    machines.on("node02", f"cd /etc/kubernetes/manifests; echo '{POD % ('web', 'nginx')}' > web; echo 'a: [' > bad")
    machines.wait_for_pod("web-node02", "Running", "default")
    assert "Could not process manifest file" in machines.on("node02", "journalctl -u kubelet")
    first = uid()
    machines.kubectl("delete", "pod", "web-node02", "--wait=false")
    eventually(lambda: uid() != first)
    eventually(lambda: "nginx/" in machines.on("node02", "crictl logs $(crictl ps -q --name main)"))
    machines.on("node02", "rm /etc/kubernetes/manifests/*")
    eventually(lambda: not machines.kubectl("get", "pods", "-o=name"))


def test_a_node_leaves_and_joins(machines):
    joining = machines.on("controlplane", "kubeadm token create --print-join-command")
    listed = machines.on("controlplane", "kubeadm token list").splitlines()[1].split()
    assert (listed[0], listed[3]) == (joining.split()[4], "authentication,signing")
    assert "already exists" in machines.fails_on("node02", joining)
    machines.on("node02", "kubeadm reset -f")
    machines.kubectl("delete", "node", "node02")
    assert "are pinned" in machines.fails_on("node02", joining[:-4])
    assert "token ID" in machines.fails_on("node02", joining.replace("--token ", "--token x"))
    machines.on("node02", joining)
    machines.wait_for_node("node02", "Ready")


def test_an_upgrade_shows_and_lasts_like_the_files(machines):
    install = "apt-get install -y kubeadm=1.34.4-1.1 kubelet='1.34.4-*'"
    assert "higher than the kubeadm version" in machines.fails_on("controlplane", "kubeadm upgrade apply -y v1.34.4")
    assert "Held packages" in machines.fails_on("controlplane", install)
    machines.on("controlplane", f"apt-mark unhold kubeadm kubelet; {install}; kubeadm upgrade apply -y v1.34.4")
    assert "v1.34.3" in machines.kubectl("get", "node", "controlplane")
    machines.on(
        "controlplane", "systemctl restart kubelet; echo vm.swappiness=1 > /etc/sysctl.d/a.conf; sysctl --system"
    )
    machines.minik8s("down")
    machines.minik8s("up")
    eventually(lambda: "v1.34.4" in machines.kubectl("get", "node", "controlplane"))
    eventually(lambda: "kube-scheduler:v1.34.4" in machines.kubectl("get", "pods", "-A", "-o=yaml"))
    assert machines.on("controlplane", "sysctl -n vm.swappiness") == "1"


def test_certificates_are_read_renewed_and_requested(machines):
    def show(what):
        return machines.on("controlplane", f"openssl x509 -noout {what} -in /etc/kubernetes/pki/apiserver.crt")

    assert "IP Address:10.96.0.1" in show("-text")
    before = show("-serial")
    assert "364d" in machines.on("controlplane", "kubeadm certs renew apiserver; kubeadm certs check-expiration")
    assert show("-serial") != before
    request = "openssl genrsa -out k 2048; openssl req -new -key k -subj /CN=jo/O=dev | openssl req -noout -subject"
    assert machines.on("node01", request) == "subject=CN = jo, O = dev"
