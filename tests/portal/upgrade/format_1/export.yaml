apiVersion: gpuportal/v1
kind: Workspace
metadata:
  name: research
spec:
  namespaces:
    - before-upgrade
  checkpoint_storage:
    bucket: models
    secret_key: "********"
    type: s3
---
apiVersion: gpuportal/v1
kind: Project
metadata:
  name: speech
  workspace: research
spec:
  namespaces:
    - before-upgrade
---
apiVersion: scheduling.volcano.sh/v1beta1
kind: Queue
metadata:
  name: before-upgrade
  annotations:
    gpuportal/cluster: default
    gpuportal/alias: Research
    gpuportal/recyclable: "true"
    gpuportal/workspaces: research
spec:
  weight: 3
  reclaimable: true
  capability:
    nvidia.com/gpu: "8"
---
apiVersion: scheduling.volcano.sh/v1beta1
kind: Queue
metadata:
  name: default
  annotations:
    gpuportal/cluster: default
    gpuportal/alias: ""
    gpuportal/recyclable: "true"
    gpuportal/workspaces: ""
spec:
  weight: 1
  reclaimable: true
---
apiVersion: gpuportal/v1
kind: SchedulingPolicy
metadata:
  name: Packed
spec:
  enabled: true
  cluster: default
  volcano_version: "1.15"
  namespace: volcano-system
  config: |
    actions: "enqueue, allocate, backfill"
    tiers:
    - plugins:
      - name: priority
      - name: gang
      - name: predicates
      - name: proportion
      - name: nodeorder
      - name: binpack
---
apiVersion: gpuportal/v1
kind: PriorityPolicy
metadata:
  name: default
spec:
  gpu_priority: true
  cpu_priority: false
  defaults:
    container_instance: low
    custom_service: low
    inference_service: high
  high_label: High
  low_label: Usual
  high_value: 90
  low_value: 10
---
apiVersion: gpuportal/v1
kind: ConfigPolicy
metadata:
  name: experiments
spec:
  constraints:
    resources:
      max_slots: 24
  invariant_config:
    environment:
      registry_auth:
        username: robot
        password: "********"
---
apiVersion: gpuportal/v1
kind: ConfigPolicy
metadata:
  name: tasks
  workspace: research
spec:
  constraints:
    resources:
      max_slots: 4
---
apiVersion: gpuportal/v1
kind: RecyclingStrategy
metadata:
  name: platform-inference-service
spec:
  type: platform
  scope: inference_service
  compute_below: 5
  memory_below: 10
  duration_hours: 1
  mode: approve
  notice_minutes: 0
  include_cpu_workloads: false
  only_when_needed: false
  enabled: true
---
apiVersion: gpuportal/v1
kind: RecyclingStrategy
metadata:
  name: workspace-research-training-job
spec:
  type: workspace
  workspace: research
  scope: training_job
  compute_below: 5
  memory_below: 10
  duration_hours: 1
  mode: approve
  notice_minutes: 0
  include_cpu_workloads: false
  only_when_needed: false
  enabled: true
---
apiVersion: gpu.kubeon.io/v1
kind: GpuPolicy
metadata:
  name: share
  annotations:
    gpuportal/paused: "false"
spec:
  kind: Sharing
  mode: Approve
  clusters: [default]
  nodeSelector:
    rig: before-upgrade
  mig:
    allowedProfiles: [1g.5gb, 2g.10gb, 3g.20gb]
    headroom: 20%
---
apiVersion: gpu.kubeon.io/v1
kind: GpuPolicy
metadata:
  name: grow
  annotations:
    gpuportal/paused: "false"
spec:
  kind: Autoscaling
  mode: Approve
  clusters: [default]
  nodePools: [pool-55be96]
  limits:
    maxNodes: 3
    minNodes: 2
---
apiVersion: gpu.kubeon.io/v1
kind: GpuPolicy
metadata:
  name: nights
  annotations:
    gpuportal/paused: "false"
spec:
  kind: ScaleToZero
  mode: Approve
  clusters: [default]
  namespaces: [before-upgrade]
  idle:
    gpuUtilizationBelow: 5%
    for: 12h
---
apiVersion: gpuportal/v1
kind: PolicyRule
metadata:
  name: serving
spec:
  precedence: 1
  policy: real-time
  tag: prod
  rules:
    - identifiers:
        - source: label
          key: work
          value: busy
