# Valid objects that use as many fields as they can. The sweeps change them, one field at a time.
containers:
  resource: pods
  spec:
    initContainers:
      - {name: setup, image: busybox, command: [sh], ports: [{containerPort: 70, hostPort: 70}]}
      - name: sidecar
        image: proxy:1
        restartPolicy: Always
        startupProbe: {tcpSocket: {port: 81}}
    containers:
      - name: web
        image: example.com:5000/web:1.2
        ports: [{name: http, containerPort: 80, hostPort: 8080}]
        envFrom: [{prefix: A_, configMapRef: {name: settings}}, {secretRef: {name: keys}}]
        env:
          - {name: PLAIN, value: x}
          - {name: FIELD, valueFrom: {fieldRef: {fieldPath: "metadata.labels['app']"}}}
          - {name: LIMIT, valueFrom: {resourceFieldRef: {resource: limits.cpu, divisor: 1m}}}
          - {name: KEY, valueFrom: {secretKeyRef: {name: keys, key: a}}}
        resources:
          limits: {cpu: 1, memory: 1Gi, example.com/gpu: 1, hugepages-2Mi: 4Mi}
          requests: {cpu: 500m}
          claims: [{name: device, request: one}]
        resizePolicy: [{resourceName: cpu, restartPolicy: RestartContainer}]
        volumeMounts: [{name: scratch, mountPath: /data, subPath: a, readOnly: true, recursiveReadOnly: Enabled}]
        volumeDevices: [{name: disk, devicePath: /dev/disk}]
        livenessProbe: {httpGet: {port: http, httpHeaders: [{name: X-A, value: b}]}}
        readinessProbe: {grpc: {port: 90}}
        lifecycle: {postStart: {exec: {command: [date]}}, preStop: {sleep: {seconds: 5}}}
        securityContext:
          allowPrivilegeEscalation: false
          capabilities: {drop: [ALL]}
          seccompProfile: {type: Localhost, localhostProfile: a.json}
          appArmorProfile: {type: Localhost, localhostProfile: a}
    volumes: [{name: scratch}, {name: disk, persistentVolumeClaim: {claimName: disk}}]
    resourceClaims: [{name: device, resourceClaimName: device}]

placement:
  resource: pods
  spec:
    containers: &plain [{name: web, image: nginx}]
    nodeSelector: {disk: ssd}
    affinity:
      nodeAffinity:
        requiredDuringSchedulingIgnoredDuringExecution:
          nodeSelectorTerms:
            - matchExpressions: [{key: zone, operator: In, values: [a]}]
              matchFields: [{key: metadata.name, operator: In, values: [node01]}]
        preferredDuringSchedulingIgnoredDuringExecution:
          - {weight: 1, preference: {matchExpressions: [{key: size, operator: Gt, values: ["1"]}]}}
      podAffinity:
        requiredDuringSchedulingIgnoredDuringExecution:
          - {topologyKey: zone, labelSelector: {matchLabels: {key: db}}, matchLabelKeys: [abc], namespaces: [a]}
      podAntiAffinity:
        preferredDuringSchedulingIgnoredDuringExecution:
          - weight: 5
            podAffinityTerm:
              topologyKey: zone
              labelSelector: {matchExpressions: [{key: app, operator: Exists}]}
              mismatchLabelKeys: [abc]
    topologySpreadConstraints:
      - {maxSkew: 1, topologyKey: zone, whenUnsatisfiable: DoNotSchedule, minDomains: 2, labelSelector: {}, matchLabelKeys: [abc]}
    tolerations: [{key: a, value: b, effect: NoExecute, tolerationSeconds: 5}, {key: c, operator: Exists}]
    schedulingGates: [{name: example.com/wait}]
    readinessGates: [{conditionType: example.com/ready}]

host:
  resource: pods
  spec:
    containers: [{name: web, image: nginx, ports: [{containerPort: 80}], resources: {limits: {cpu: 100m}}}]
    hostNetwork: true
    hostPID: true
    activeDeadlineSeconds: 600
    resources: {limits: {cpu: 1, memory: 1Gi}}
    os: {name: linux}
    dnsPolicy: None
    dnsConfig: {nameservers: [10.0.0.2], searches: [a.example.], options: [{name: ndots, value: "2"}]}
    hostAliases: [{ip: 10.0.0.3, hostnames: [a.example]}]
    securityContext: {runAsUser: 1, sysctls: [{name: kernel.shm_rmid_forced, value: "1"}]}

windows:
  resource: pods
  spec:
    os: {name: windows}
    hostNetwork: true
    securityContext: {windowsOptions: {hostProcess: true, runAsUserName: 'NT AUTHORITY\SYSTEM'}}
    containers: [{name: web, image: iis, securityContext: {runAsNonRoot: true}}]

volumes:
  resource: podtemplates
  template:
    spec:
      containers: *plain
      hostUsers: false
      volumes:
        - {name: a, secret: {secretName: a, items: [{key: a, path: a}]}}
        - {name: b, downwardAPI: {items: [{path: a, resourceFieldRef: {containerName: web, resource: limits.memory}}]}}
        - name: c
          projected:
            sources:
              - serviceAccountToken: {path: token}
              - configMap: {name: a, items: [{key: a, path: abc}]}
              - downwardAPI: {items: [{path: b, fieldRef: {fieldPath: metadata.name}}]}
        - name: d
          ephemeral: {volumeClaimTemplate: {spec: &claim {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}}}
        - {name: e, iscsi: {targetPortal: a, iqn: "iqn.2001-04.com.example:a", lun: 1}}
        - {name: f, fc: {targetWWNs: [a], lun: 1}}
        - {name: g, azureDisk: {diskName: a, diskURI: "https://a"}}
        - {name: h, hostPath: {path: /a}}
        - {name: i, csi: {driver: example.com}}

replicationcontroller:
  resource: replicationcontrollers
  spec:
    template: &template {metadata: {labels: {app: web}}, spec: {containers: *plain}}
  status: &replicas {replicas: 3, readyReplicas: 2, availableReplicas: 1}

replicaset:
  resource: replicasets
  spec:
    selector: &selector {matchLabels: {app: web}, matchExpressions: [{key: tier, operator: NotIn, values: [b, a]}]}
    template: *template
  status: *replicas

deployment:
  resource: deployments
  spec: {selector: *selector, template: *template, strategy: {rollingUpdate: {maxSurge: 0, maxUnavailable: 10%}}}
  status: {<<: *replicas, updatedReplicas: 3, collisionCount: 1}

statefulset:
  resource: statefulsets
  spec:
    selector: *selector
    serviceName: web
    updateStrategy: {type: RollingUpdate, rollingUpdate: {partition: 1}}
    volumeClaimTemplates: [{metadata: {name: data}, spec: *claim}]
    template:
      metadata: {labels: {app: web}}
      spec: {containers: [{name: web, image: nginx, volumeMounts: [{name: data, mountPath: /data}]}]}
  status: {<<: *replicas, collisionCount: 1}

daemonset:
  resource: daemonsets
  spec: {selector: *selector, template: *template, updateStrategy: {rollingUpdate: {maxUnavailable: 2}}}
  status: {desiredNumberScheduled: 5, currentNumberScheduled: 4, numberReady: 3, numberAvailable: 2, collisionCount: 1}

controllerrevision:
  resource: controllerrevisions
  data: {spec: {a: b}}
  revision: 2

job:
  resource: jobs
  spec:
    suspend: true
    template: &once {spec: {containers: *plain, restartPolicy: Never}}
  status: {active: 2, ready: 1, succeeded: 1, failed: 1, uncountedTerminatedPods: {failed: [abc]}}

indexed-job:
  resource: jobs
  spec:
    completionMode: Indexed
    completions: 5
    backoffLimitPerIndex: 1
    maxFailedIndexes: 2
    successPolicy: {rules: [{succeededIndexes: "0,2-3", succeededCount: 2}]}
    podFailurePolicy:
      rules:
        - {action: FailIndex, onExitCodes: {containerName: web, operator: In, values: [1, 2]}}
        - {action: Ignore, onPodConditions: [{type: DisruptionTarget}]}
    template: *once
  status:
    startTime: "2020-01-01T00:00:00Z"
    completionTime: "2020-01-01T00:01:00Z"
    completedIndexes: 0,2-3
    failedIndexes: "1"
    conditions: [{type: SuccessCriteriaMet, status: "True"}, {type: Complete, status: "True"}]

cronjob:
  resource: cronjobs
  spec: {schedule: "*/5 * * * *", timeZone: Europe/Oslo, jobTemplate: {spec: {template: *once}}}
  status: {active: [{name: a}], lastScheduleTime: "2020-01-01T00:00:00Z"}

budget:
  resource: poddisruptionbudgets
  spec: {minAvailable: 50%, selector: *selector}
  status:
    disruptionsAllowed: 1
    conditions: [{type: DisruptionAllowed, status: "True", reason: A, message: "", lastTransitionTime: "2020-01-01T00:00:00Z"}]

autoscaler:
  resource: horizontalpodautoscalers
  spec:
    scaleTargetRef: &target {apiVersion: apps/v1, kind: Deployment, name: web}
    maxReplicas: 5
    metrics:
      - {type: Resource, resource: {name: cpu, target: {type: Utilization, averageUtilization: 50}}}
      - {type: Object, object: {describedObject: *target, metric: {name: a}, target: {type: Value, value: 1k}}}
      - {type: Pods, pods: {metric: {name: a}, target: &average {type: AverageValue, averageValue: 2}}}
      - {type: External, external: {metric: {name: a, selector: {matchLabels: {a: b}}}, target: *average}}
      - {type: ContainerResource, containerResource: {name: memory, container: web, target: *average}}
    behavior: {scaleDown: {policies: [{type: Pods, value: 1, periodSeconds: 60}]}}
  status:
    currentReplicas: 2
    desiredReplicas: 3
    currentMetrics:
      - {type: Resource, resource: {name: cpu, current: {averageUtilization: 70, averageValue: 70m}}}
      - {type: Object, object: {describedObject: *target, metric: {name: a}, current: {value: 2k}}}
    conditions: [{type: AbleToScale, status: "True", reason: Ready}]

autoscaler-v1:
  resource: horizontalpodautoscalers/v1
  spec: {scaleTargetRef: *target, maxReplicas: 5, targetCPUUtilizationPercentage: 50}
  status: {currentReplicas: 2, desiredReplicas: 3, currentCPUUtilizationPercentage: 70}

running-pod:
  resource: pods
  spec:
    nodeName: node01
    restartPolicy: OnFailure
    initContainers: [{name: setup, image: busybox}]
    containers: [{name: web, image: nginx, resources: {limits: {cpu: 1, memory: 1Gi}, requests: {cpu: 500m}}}]
  status:
    phase: Running
    conditions: [{type: Ready, status: "True", observedGeneration: 1}]
    hostIP: 10.0.0.1
    hostIPs: [{ip: 10.0.0.1}]
    podIPs: [{ip: 10.1.0.1}, {ip: "fd00::1"}]
    initContainerStatuses: [{name: setup, state: {terminated: {exitCode: 0}}}]
    containerStatuses: [{name: web, ready: true, state: {running: {}}, resources: {}}]
