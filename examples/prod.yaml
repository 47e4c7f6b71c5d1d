# Values for the chart in store/.
api:
  replicas: 24
  resources:
    requests: {cpu: 500m, memory: 1Gi}
    limits: {cpu: 1, memory: 1Gi}
worker:
  replicas: 6
