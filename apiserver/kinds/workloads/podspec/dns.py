"""How a pod resolves names."""

from minik8s.api.names import dns_subdomain, pattern_rule
from minik8s.api.objects import Object

from ....registry.invalid import Errors, invalid, required
from ....registry.metadata import follows
from ...address_rules import validate_ip
from ...rules import each

_MOST_NAMESERVERS, _MOST_SEARCHES, _LONGEST_SEARCH_LIST = 3, 32, 2048
_LABEL = "_?[a-z0-9]([-_a-z0-9]*[a-z0-9])?"
_search_domain = pattern_rule(
    rf"{_LABEL}(\.{_LABEL})*",
    "a lowercase RFC 1123 subdomain must consist of lower case alphanumeric characters, '_', '-' or '.', "
    "and must start and end with an alphanumeric character",
    "example.com",
    limit=253,
)


def validate_dns_config(spec: Object, path: str) -> Errors:
    config, path = spec["dnsConfig"], f"{path}.dnsConfig"
    nameservers, searches = config.get("nameservers", ()), config.get("searches", ())
    if spec["dnsPolicy"] == "None" and not nameservers:
        yield required(f"{path}.nameservers", "must provide at least one DNS nameserver when `dnsPolicy` is None")
        return
    if len(nameservers) > _MOST_NAMESERVERS:
        yield invalid(f"{path}.nameservers", nameservers, f"must not have more than {_MOST_NAMESERVERS} nameservers")
    for here, address in each(config, "nameservers", path):
        yield from validate_ip(here, address)
    if len(searches) > _MOST_SEARCHES:
        yield invalid(f"{path}.searches", searches, f"must not have more than {_MOST_SEARCHES} search paths")
    if len(" ".join(searches)) > _LONGEST_SEARCH_LIST:
        detail = f"must not have more than {_LONGEST_SEARCH_LIST} characters (including spaces) in the search list"
        yield invalid(f"{path}.searches", searches, detail)
    for here, domain in each(config, "searches", path):
        if domain != ".":
            yield from follows(_search_domain, here, domain.removesuffix("."))
    for here, option in each(config, "options", path):
        if "name" not in option:
            yield required(here, "must not be empty")


def validate_host_aliases(spec: Object, path: str) -> Errors:
    for here, alias in each(spec, "hostAliases", path):
        yield from validate_ip(f"{here}.ip", alias["ip"])
        for there, name in each(alias, "hostnames", here):
            yield from follows(dns_subdomain, there, name)
