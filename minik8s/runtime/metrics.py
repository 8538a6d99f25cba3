"""The Prometheus metrics of queues and controllers, under upstream's names."""

from prometheus_client import Counter, Gauge, Histogram, disable_created_metrics

disable_created_metrics()  # type: ignore[no-untyped-call]

_SECONDS = (0.0001, 0.001, 0.01, 0.1, 1, 10)

QUEUE_DEPTH = Gauge("workqueue_depth", "Keys that wait in the queue.", ["name"])
QUEUE_ADDS = Counter("workqueue_adds_total", "Keys added to the queue.", ["name"])
QUEUE_RETRIES = Counter("workqueue_retries_total", "Keys added again after a failure.", ["name"])
QUEUE_DURATION = Histogram("workqueue_queue_duration_seconds", "How long a key waited.", ["name"], buckets=_SECONDS)
WORK_DURATION = Histogram("workqueue_work_duration_seconds", "How long a key's work took.", ["name"], buckets=_SECONDS)
RECONCILES = Counter("controller_runtime_reconcile_total", "Reconciles, by result.", ["controller", "result"])
RECONCILE_ERRORS = Counter("controller_runtime_reconcile_errors_total", "Reconciles that failed.", ["controller"])
