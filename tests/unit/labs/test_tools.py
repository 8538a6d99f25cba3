"""What a lab may ask of kubectl and helm. Nothing here is run."""

import pytest

from minik8s.cluster.home import ClusterError
from minik8s.labs.copies import check_copies
from minik8s.labs.tools import arguments_of


@pytest.mark.parametrize(
    ("line", "words"),
    [
        ("kubectl -n a get pods -oyaml", ["-n", "a", "get", "pods", "-o", "yaml"]),
        ("kubectl apply -f -", ["apply", "-f", "-"]),
        ("kubectl logs web \\\n --tail=-1", ["logs", "web", "--tail=-1"]),
        ("kubectl exec web -- ls -s '$HOME;'", ["exec", "web", "--", "ls", "-s", "$HOME;"]),
    ],
)
def test_a_line_becomes_arguments(line, words):
    assert arguments_of(line).words == ["kubectl", *words]


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("sh -c ls", "starts with kubectl or helm"),
        ("kubectl get pods | wc", "no shell runs this line"),
        ("kubectl get pods --server=elsewhere", "the flag --server"),
        ("kubectl get pods -selsewhere", "the flag -s"),
        ("kubectl get pods -As elsewhere", "the flag -A"),
        ("kubectl get pods --kubeconfig other", "the flag --kubeconfig"),
        ("kubectl get pods -l -- --server=elsewhere", "-l needs a value"),
        ("kubectl set env pod/a --prefix -- --server=elsewhere", "--prefix needs a value"),
        ("kubectl --all get cp a b", "before the verb"),
        ("kubectl get pods -o jsonpath-file=notes", "would read a file"),
        ("kubectl get pods --output=go-template-file=notes", "would read a file"),
        ("kubectl create secret generic a --from-file=notes", "the flag --from-file"),
        ("kubectl apply -f /opt/app.yaml", "absolute path on the node"),
        ("kubectl apply --kustomize=.", "absolute path on the node"),
        *((f"kubectl {verb} a", "may use these") for verb in ("cp", "config", "proxy", "edit", "port-forward", "mine")),
        ("helm repo add a b", "may use these helm commands"),
        ("helm install web shelf/chart", "absolute path on the node"),
        ("helm install web /opt/chart --post-renderer sh", "the flag --post-renderer"),
    ],
)
def test_a_line_that_could_reach_beyond_the_cluster_is_refused(line, message):
    with pytest.raises(ValueError, match=message):
        arguments_of(line)


def test_files_come_from_a_node():
    assert arguments_of("helm install web /opt/chart -f /opt/values.yaml", with_files=True).paths == [5, 3]
    for path in ("/opt/../../notes", "notes", "/opt/a,notes"):
        with pytest.raises(ValueError, match="absolute path on the node"):
            arguments_of(f"kubectl apply -f {path}", with_files=True)


def kustomized(text):
    return {
        "/opt/app/base/kustomization.yaml": b"{}",
        "/opt/app/live/a.env": b"",
        "/opt/app/live/kustomization.yaml": text,
    }


def test_a_kustomization_names_only_copied_files():
    check_copies(
        kustomized(b"resources: [../base]\nconfigMapGenerator: [{name: a, envs: [a.env], literals: [U=a://b]}]")
    )
    for text in (
        b"resources: [../../../../../opt/app/base]",
        b"resources: [/opt/app/base]",
        b"resources: ['scheme://elsewhere/a']",
        b"Resources: [elsewhere]",
        b"patches: [{Path: elsewhere}]",
        b"secretGenerator: [{name: a, files: [key=../missing]}]",
        b"helmCharts: [{name: a}]",
    ):
        with pytest.raises(ClusterError, match="a lab cannot use"):
            check_copies(kustomized(text))
    with pytest.raises(ClusterError, match="cannot hand"):
        check_copies({"/opt/../../notes": b""})
