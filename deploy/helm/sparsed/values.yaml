image:
  # Build deploy/Dockerfile, and push it where the cluster can pull it.
  repository: sparsed
  tag: "" # The chart's appVersion by default.
  pullPolicy: IfNotPresent
  pullSecrets: []

# Cards for the pod. With 0 it runs on the CPU.
gpus: 1

# More flags for the daemon, such as ["--gpu-memory", "20G"].
args: []

# A Secret of your own, with the keys `token` and `read-token`. Without one the chart makes both at
# random, and keeps them across upgrades.
existingSecret: ""

persistence:
  enabled: true
  size: 50Gi
  storageClass: ""

# The size of /dev/shm.
sharedMemory: 1Gi

service:
  type: ClusterIP
  port: 7070

# Needs the Prometheus Operator. It scrapes with the read token.
serviceMonitor:
  enabled: false
  interval: 30s
  labels: {}

# The daemon's host budget follows the memory limit.
resources: {}
runtimeClassName: ""
nodeSelector: {}
tolerations: []
affinity: {}
