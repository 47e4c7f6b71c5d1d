resources:
  limits: {cpu: 4, memory: 8Gi}
