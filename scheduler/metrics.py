"""The scheduler's Prometheus metrics, under upstream's names."""

from prometheus_client import Counter, Gauge, Histogram

ATTEMPTS = Counter("scheduler_schedule_attempts_total", "Attempts to schedule a pod, by result.", ["result"])
PENDING = Gauge("scheduler_pending_pods", "Pods that have no node, by what they wait for.", ["queue"])
PREEMPTIONS = Counter("scheduler_preemption_attempts_total", "Times that victims were chosen.")
ALGORITHM = Histogram(
    "scheduler_scheduling_algorithm_duration_seconds",
    "How long filtering and scoring took.",
    buckets=(0.0001, 0.0003, 0.001, 0.003, 0.01, 0.1),
)
