"""PodTemplate: a template with no controller."""

from minik8s.api.objects import Object, labels_of

from ...registry.columns import NAME, Column
from ...registry.invalid import Errors
from ..cells import pairs
from .podspec.spec import validate_template
from .workload import Workload, container_columns


class PodTemplateStrategy(Workload):
    serves = ("", "v1", "podtemplates")
    template_path = ("template",)
    returns_deleted_object = True
    names_pods = False
    columns = (
        NAME,
        *container_columns(template_path, priority=0),
        Column("Pod Labels", lambda obj: pairs(labels_of(obj["template"]))),
    )

    def validate(self, obj: Object) -> Errors:
        return validate_template(obj["template"], "template")
