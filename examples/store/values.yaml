api:
  replicas: 2
  resources:
    requests: {cpu: 100m, memory: 128Mi}
    limits: {cpu: 250m, memory: 256Mi}
worker:
  replicas: 1
  resources:
    limits: {cpu: 1, memory: 2Gi}
