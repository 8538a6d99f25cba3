"""The files by which a pod knows its own name and finds others: /etc/hostname, /etc/hosts and /etc/resolv.conf."""

from minik8s.api.objects import Object, name_of, namespace_of

DOMAIN = "cluster.local"
NODE_NAMESERVER = "172.30.0.1"
_MOST_NAMESERVERS = 3
_LOCAL_HOSTS = "127.0.0.1\tlocalhost\n::1\tlocalhost ip6-localhost ip6-loopback\n"


def hostname_of(pod: Object) -> str:
    spec = pod["spec"]
    if spec.get("hostNetwork"):
        return str(spec["nodeName"])
    return (spec.get("setHostnameAsFQDN") and _full_name(pod)) or _short_name(pod)


def hosts_file(pod: Object, address: str) -> str:
    spec = pod["spec"]
    names = [spec["nodeName"]] if spec.get("hostNetwork") else filter(None, (_full_name(pod), _short_name(pod)))
    note = " (host network)" if spec.get("hostNetwork") else ""
    text = f"# Kubernetes-managed hosts file{note}.\n{_LOCAL_HOSTS}" + "\t".join((address, *names)) + "\n"
    if aliases := spec.get("hostAliases"):
        text += "\n# Entries added by HostAliases.\n"
        text += "".join("\t".join((alias["ip"], *alias.get("hostnames", ()))) + "\n" for alias in aliases)
    return text


def resolv_conf(pod: Object, cluster_dns: str) -> str:
    spec = pod["spec"]
    policy, extra = spec.get("dnsPolicy", "ClusterFirst"), spec.get("dnsConfig", {})
    servers, searches, options = [] if policy == "None" else [NODE_NAMESERVER], [], {}
    if policy == "ClusterFirstWithHostNet" or (policy == "ClusterFirst" and not spec.get("hostNetwork")):
        servers, options = [cluster_dns], {"ndots": "5"}
        searches = [f"{namespace_of(pod)}.svc.{DOMAIN}", f"svc.{DOMAIN}", DOMAIN]
    options |= {option.get("name", ""): option.get("value") for option in extra.get("options", ())}
    searches = list(dict.fromkeys((*searches, *extra.get("searches", ()))))
    servers = list(dict.fromkeys((*servers, *extra.get("nameservers", ()))))[:_MOST_NAMESERVERS]
    lines = [f"search {' '.join(searches)}"] if searches else []
    lines += (f"nameserver {server}" for server in servers)
    if options:
        lines.append("options " + " ".join(f"{name}:{value}" if value else name for name, value in options.items()))
    return "".join(f"{line}\n" for line in lines)


def _short_name(pod: Object) -> str:
    return str(pod["spec"].get("hostname") or name_of(pod)[:63].rstrip("-."))


def _full_name(pod: Object) -> str:
    subdomain = pod["spec"].get("subdomain")
    return f"{_short_name(pod)}.{subdomain}.{namespace_of(pod)}.svc.{DOMAIN}" if subdomain else ""
