# One daemon on several pods, for Kubeflow's MPI Operator. docs/deploy.md says what to change.
apiVersion: kubeflow.org/v2beta1
kind: MPIJob
metadata:
  name: sparsed
spec:
  mpiImplementation: OpenMPI
  slotsPerWorker: 1 # Processes in each pod: one for each GPU.
  sshAuthMountPath: /home/sparsed/.ssh
  runPolicy:
    cleanPodPolicy: Running
    # The daemon exits when it loses a process, and the launcher starts it again so many times.
    backoffLimit: 1000
  mpiReplicaSpecs:
    Launcher:
      replicas: 1
      restartPolicy: OnFailure
      template:
        spec:
          automountServiceAccountToken: false
          # Service links would add SPARSED_* variables, which is how the daemon takes its settings.
          enableServiceLinks: false
          securityContext:
            runAsNonRoot: true
            runAsUser: 7070
            runAsGroup: 7070
            seccompProfile:
              type: RuntimeDefault
          containers:
            - name: launcher
              image: sparsed:0.1.0
              # The processes start through ssh, so they lack the image's variables.
              command:
                - mpirun
                - -x
                - CUDA_CACHE_PATH=/data/cuda-cache
                - sparsed
                - --cluster
              args:
                - --listen=0.0.0.0:7070
                - --token-file=/run/secrets/sparsed/token
                - --data-dir=/data
              securityContext:
                allowPrivilegeEscalation: false
                capabilities:
                  drop: [ALL]
    Worker:
      replicas: 2
      restartPolicy: OnFailure
      template:
        spec:
          automountServiceAccountToken: false
          enableServiceLinks: false
          securityContext:
            runAsNonRoot: true
            runAsUser: 7070
            runAsGroup: 7070
            fsGroup: 7070
            fsGroupChangePolicy: OnRootMismatch
            seccompProfile:
              type: RuntimeDefault
          containers:
            - name: worker
              image: sparsed:0.1.0
              command: [/usr/sbin/sshd, -De, -f, /etc/sparsed/sshd_config]
              ports:
                - name: http
                  containerPort: 7070
              resources:
                limits:
                  nvidia.com/gpu: 1
              securityContext:
                allowPrivilegeEscalation: false
                capabilities:
                  drop: [ALL]
              volumeMounts:
                - name: data
                  mountPath: /data
                - name: token
                  mountPath: /run/secrets/sparsed
                  readOnly: true
                - name: shm
                  mountPath: /dev/shm
          volumes:
            - name: data
              persistentVolumeClaim:
                claimName: sparsed-data
            - name: token
              secret:
                secretName: sparsed-token
            - name: shm
              emptyDir:
                medium: Memory
                sizeLimit: 1Gi
---
# The leader is the first process of the first worker. The operator takes the name `sparsed`.
apiVersion: v1
kind: Service
metadata:
  name: sparsed-http
spec:
  selector:
    training.kubeflow.org/job-name: sparsed
    training.kubeflow.org/job-role: worker
    training.kubeflow.org/replica-index: "0"
  ports:
    - name: http
      port: 7070
      targetPort: http
---
# MPI and NCCL traffic is not authenticated, so other pods may reach only the HTTP port.
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: sparsed
spec:
  podSelector:
    matchLabels:
      training.kubeflow.org/job-name: sparsed
  policyTypes: [Ingress]
  ingress:
    - from:
        - podSelector:
            matchLabels:
              training.kubeflow.org/job-name: sparsed
    - ports:
        - port: http
---
apiVersion: v1
kind: PersistentVolumeClaim
metadata:
  name: sparsed-data
spec:
  accessModes: [ReadWriteMany]
  resources:
    requests:
      storage: 200Gi
