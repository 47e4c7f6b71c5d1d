# A pod grows in place, has to wait for room, and gets it.
version: 1
node:
  machine: vm-2s-16
steps:
  - create: shop.yaml
  - resize:
      pod: web-0
      patch:
        spec:
          containers:
            - name: app
              resources:
                requests: {cpu: "2"}
                limits: {cpu: "4", memory: 1Gi}
  - resize:
      pod: web-0
      patch:
        spec:
          containers:
            - name: app
              resources:
                requests: {cpu: "13"}
                limits: {cpu: "13"}
  - delete: {pod: db-0}
