# One of most kinds that are read, with the fields that are read of them.
apiVersion: v1
kind: Node
metadata:
  name: n1
  labels: { kubernetes.io/hostname: n1, topology.kubernetes.io/zone: a }
spec:
  taints: [{ key: team, value: shop, effect: PreferNoSchedule }]
status:
  capacity: { cpu: "8", memory: 32Gi, pods: "110", example.com/vf: "4" }
  allocatable: { cpu: 7500m, memory: 30Gi, pods: "110", example.com/vf: "4" }
  nodeInfo: { kubeletVersion: v1.36.1, containerRuntimeVersion: "containerd://2.1.4" }
---
apiVersion: v1
kind: Secret
metadata: { name: db }
stringData:
  password: hunter2
---
apiVersion: v1
kind: Namespace
metadata: { name: default, labels: { team: shop } }
---
apiVersion: v1
kind: LimitRange
metadata: { name: limits }
spec:
  limits: [{ type: Container, default: { memory: 1Gi }, max: { memory: 4Gi }, maxLimitRequestRatio: { memory: 8 } }]
---
apiVersion: v1
kind: ResourceQuota
metadata: { name: quota }
spec:
  hard: { pods: 20, requests.memory: 20Gi }
---
apiVersion: scheduling.k8s.io/v1
kind: PriorityClass
metadata: { name: high }
value: 1000
---
apiVersion: node.k8s.io/v1
kind: RuntimeClass
metadata: { name: kata }
handler: kata
overhead: { podFixed: { cpu: 100m } }
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata: { name: web }
spec: { minAvailable: 50%, selector: { matchLabels: { app: web } } }
---
apiVersion: autoscaling/v2
kind: HorizontalPodAutoscaler
metadata: { name: web }
spec:
  scaleTargetRef: { kind: Deployment, name: web }
  minReplicas: 2
  maxReplicas: 4
  metrics: [{ type: Resource, resource: { name: cpu, target: { averageUtilization: 70 } } }]
---
apiVersion: k8s.cni.cncf.io/v1
kind: NetworkAttachmentDefinition
metadata:
  name: fast
  annotations: { k8s.v1.cni.cncf.io/resourceName: example.com/vf }
---
apiVersion: apps/v1
kind: Deployment
metadata: { name: web }
spec:
  strategy: { rollingUpdate: { maxSurge: 25%, maxUnavailable: 0 } }
  selector: { matchLabels: { app: web } }
  template:
    metadata:
      labels: { app: web }
      annotations: { k8s.v1.cni.cncf.io/networks: '[{"name": "fast"}]' }
    spec:
      priorityClassName: high
      runtimeClassName: kata
      tolerations: [{ key: team, operator: Exists, tolerationSeconds: 30, effect: NoExecute }]
      topologySpreadConstraints:
        - maxSkew: 1
          topologyKey: topology.kubernetes.io/zone
          whenUnsatisfiable: DoNotSchedule
          labelSelector: { matchLabels: { app: web } }
      affinity:
        nodeAffinity:
          preferredDuringSchedulingIgnoredDuringExecution:
            - weight: 5
              preference: { matchExpressions: [{ key: topology.kubernetes.io/zone, operator: In, values: [a] }] }
      volumes: [{ name: tmp, emptyDir: { medium: Memory, sizeLimit: 64Mi } }]
      initContainers: [{ name: proxy, image: example.com/proxy, restartPolicy: Always }]
      containers:
        - name: app
          image: example.com/web
          ports: [{ containerPort: 80 }]
          env:
            - name: PASSWORD
              value: hunter2
            - name: GOMAXPROCS
              valueFrom: { resourceFieldRef: { resource: limits.cpu, divisor: 1 } }
          resources:
            requests: { cpu: 500m, memory: 256Mi }
---
apiVersion: template.openshift.io/v1
kind: Template
metadata: { name: jobs }
parameters:
  - { name: COUNT, value: "2" }
  - { name: MEMORY, value: 128Mi }
  - name: PASSWORD
    value: hunter2
objects:
  - apiVersion: batch/v1
    kind: Job
    metadata: { name: once }
    spec:
      parallelism: ${{COUNT}}
      template:
        spec:
          restartPolicy: Never
          containers:
            - name: job
              image: example.com/job
              env: [{ name: PASSWORD, value: "${PASSWORD}" }]
              resources: { limits: { memory: "${MEMORY}" } }
