# Pods with pod-level resources beside a classic one. Try it with --kubelet pod-scope -o html.
apiVersion: v1
kind: Pod
metadata: {name: trainer}
spec:
  resources:
    requests: {cpu: "16", memory: 40Gi}
    limits: {cpu: "16", memory: 40Gi}
  containers:
    - name: model
      image: example.org/trainer:1
      resources:
        limits: {cpu: "12", memory: 32Gi}
    - {name: loader, image: example.org/loader:1}
    - {name: metrics, image: example.org/metrics:1}
---
apiVersion: v1
kind: Pod
metadata: {name: db}
spec:
  containers:
    - name: postgres
      image: example.org/postgres:17
      resources:
        limits: {cpu: "8", memory: 24Gi}
---
# Its only container takes half of the bubble, and the rest is wasted.
apiVersion: v1
kind: Pod
metadata: {name: router}
spec:
  resources:
    requests: {cpu: "12", memory: 24Gi}
    limits: {cpu: "12", memory: 24Gi}
  containers:
    - name: dataplane
      image: example.org/router:1
      resources:
        limits: {cpu: "6", memory: 12Gi}
---
# Enough CPUs are free, but not on one NUMA node.
apiVersion: v1
kind: Pod
metadata: {name: encoder}
spec:
  containers:
    - name: ffmpeg
      image: example.org/encoder:1
      resources:
        limits: {cpu: "22", memory: 16Gi}
