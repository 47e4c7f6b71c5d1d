# A cache that is already running, and a training job that needs two GPUs.
apiVersion: v1
kind: Pod
metadata:
  name: cache
spec:
  containers:
    - name: redis
      image: example.org/redis:8
      resources:
        limits: {cpu: "8", memory: 8Gi}
---
apiVersion: v1
kind: Pod
metadata:
  name: trainer
spec:
  containers:
    - name: train
      image: example.org/train:1
      resources:
        limits: {cpu: "8", memory: 16Gi, nvidia.com/gpu: 2}
