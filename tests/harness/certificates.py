"""Certificate signing requests, for tests to submit."""

from base64 import b64decode, b64encode

from cryptography import x509
from cryptography.hazmat.primitives import hashes
from cryptography.hazmat.primitives.asymmetric import ec
from cryptography.hazmat.primitives.serialization import Encoding

CLIENT, KUBELET_CLIENT, KUBELET_SERVING = (
    f"kubernetes.io/{name}" for name in ("kube-apiserver-client", "kube-apiserver-client-kubelet", "kubelet-serving")
)
NODE = "CN=system:node:node09,O=system:nodes"
CLIENT_AUTH, SERVER_AUTH = ["digital signature", "client auth"], ["digital signature", "server auth"]
KEY = ec.generate_private_key(ec.SECP256R1())


def csr_spec(signer=CLIENT, subject="CN=jane,O=dev", usages=CLIENT_AUTH, hosts=(), extensions=(), **fields):
    builder = x509.CertificateSigningRequestBuilder(x509.Name.from_rfc4514_string(subject))
    for extension in [*extensions, x509.SubjectAlternativeName(map(x509.DNSName, hosts))] if hosts else extensions:
        builder = builder.add_extension(extension, critical=False)
    request = builder.sign(KEY, hashes.SHA256()).public_bytes(Encoding.PEM)
    return {"request": b64encode(request).decode(), "signerName": signer, "usages": usages, **fields}


def certificate_of(csr):
    return x509.load_pem_x509_certificate(b64decode(csr["status"]["certificate"]))
