"""What the scenarios of workloads and Jobs look at."""

from minik8s.api.objects import name_of
from minik8s.api.pods import is_active
from minik8s.api.resources import EVENTS, PODS
from tests.harness.waiting import eventually


def active_pods(api, count, condition=bool, **params):
    """The active pods by name, once there are `count` and `condition` holds for each."""

    def check():
        pods = {name_of(pod): pod for pod in api.list(PODS, **params) if is_active(pod)}
        assert len(pods) == count, list(pods)
        assert all(map(condition, pods.values())), list(pods)
        return [pods]

    return eventually(check)[0]


def has_status(**fields):
    return lambda obj: {field: obj["status"].get(field) for field in fields} == fields


def has_reason(type_, reason):
    return lambda obj: (type_, reason) in [(c["type"], c.get("reason")) for c in obj["status"].get("conditions", ())]


def event_messages(api, source, reason, count=1):
    """The messages of one reason in the order of their events, once there are `count`."""

    def check():
        events = api.list(EVENTS, fieldSelector=f"reason={reason}")
        messages = [event["message"] for event in events if event["source"].get("component") == source]
        assert len(messages) >= count, messages
        return messages

    return eventually(check)


def image_of(obj):
    spec = obj["spec"]
    return spec.get("template", obj)["spec"]["containers"][0]["image"]


def pod_changes(api, since, until):
    """The pods by name after each change from one resourceVersion on, as long as `until` does not hold for them."""
    pods = {name_of(pod): pod for pod in since["items"]}
    with api.watch(PODS, resourceVersion=since["metadata"]["resourceVersion"]) as watch:
        for event in watch:
            pods = pods | {name_of(event["object"]): event["object"]}
            if event["type"] == "DELETED":
                del pods[name_of(event["object"])]
            yield pods
            if until(pods.values()):
                return


def pod_list(api):
    return api.ok("GET", api.path(PODS))
