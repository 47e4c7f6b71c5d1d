apiVersion: eksctl.io/v1alpha5
kind: ClusterConfig
metadata: {name: store, region: eu-west-1, version: "1.35"}
managedNodeGroups:
  - name: general
    instanceType: m6i.xlarge
    desiredCapacity: 3
    maxSize: 5
