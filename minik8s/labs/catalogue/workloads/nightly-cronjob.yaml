title: Schedule a job, and run it once now
domain: workloads
level: intermediate
namespace: nightshift
task: |
  In the namespace `nightshift`, create a CronJob `sweep` that runs `echo floor swept` in the image
  `busybox:1.36`, every day at 02:30.

  - A run must be skipped if the one before it is still going.
  - A run is to be ended, and marked failed, once it has taken 120 seconds, however many pods it tried.
  - Only the last 2 successful Jobs are to be kept.

  Do not wait for the night: start a Job named `sweep-now` from the CronJob, and see it complete.
checks:
  - name: It runs every day at 02:30
    object: cronjob/sweep
    expect:
      - self.spec.schedule.matches('^30 +0?2( +[*?]){3}$')
      - "!self.spec.suspend"
      - self.spec.jobTemplate.spec.template.spec.containers[0].image.endsWith('busybox:1.36')
  - name: Runs do not overlap, and two are kept
    object: cronjob/sweep
    expect: [self.spec.concurrencyPolicy == 'Forbid', self.spec.successfulJobsHistoryLimit == 2]
  - name: A run has 120 seconds
    object: cronjob/sweep
    expect: self.spec.jobTemplate.spec.activeDeadlineSeconds == 120
  - name: A Job made from it has swept the floor
    all:
      - object: job/sweep-now
        with: {cronjob: {object: cronjob/sweep}}
        expect:
          - self.status.succeeded >= 1
          - self.spec.template.spec.containers == cronjob.spec.jobTemplate.spec.template.spec.containers
      - {logs: job/sweep-now, contains: floor swept}
hints:
  - "`kubectl create cronjob --dry-run=client -o yaml` gives a start. A schedule begins with the minute."
  - >-
    Three specs are nested. Overlap and history belong to the CronJob's, and the deadline to the Job's, under
    `jobTemplate.spec`. The pod's has a field of the same name, which limits each try alone.
  - "`kubectl create job` has a flag `--from`."
solution:
  steps:
    - apply: |
        apiVersion: batch/v1
        kind: CronJob
        metadata:
          name: sweep
        spec:
          schedule: "30 2 * * *"
          concurrencyPolicy: Forbid
          successfulJobsHistoryLimit: 2
          jobTemplate:
            spec:
              activeDeadlineSeconds: 120
              template:
                spec:
                  restartPolicy: Never
                  containers:
                    - {name: sweep, image: "busybox:1.36", command: [echo, floor swept]}
    - kubectl -n nightshift create job sweep-now --from=cronjob/sweep
  why: |
    A CronJob only makes Jobs, at the right times, and tidies up old ones. A Job makes pods until one
    succeeds, within its deadline. So each setting sits with the controller that acts on it, and a Job
    copied from the template behaves just as the nightly one will.
wrong:
  - name: every hour
    after_solution: true
    steps: [{patch: cronjob/sweep, with: {spec: {schedule: "30 * * * *"}}}]
  - name: the deadline on the pod
    after_solution: true
    steps:
      - patch: cronjob/sweep
        with: {spec: {jobTemplate: {spec: {activeDeadlineSeconds: null, template: {spec: {activeDeadlineSeconds: 120}}}}}}
alternatives:
  - name: created by command, with a shell
    steps:
      - kubectl -n nightshift create cronjob sweep --image=busybox:1.36 --schedule='30 02 * * *' -- sh -c 'echo floor swept'
      - kubectl -n nightshift create job sweep-now --from=cronjob/sweep
      - patch: cronjob/sweep
        with: {spec: {concurrencyPolicy: Forbid, successfulJobsHistoryLimit: 2, jobTemplate: {spec: {activeDeadlineSeconds: 120}}}}
