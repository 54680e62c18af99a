{{- $resources := deepCopy .Values.resources }}
{{- if gt (int .Values.gpus) 0 }}
{{- $resources = mergeOverwrite $resources (dict "limits" (dict "nvidia.com/gpu" (int .Values.gpus))) }}
{{- end }}
apiVersion: apps/v1
kind: StatefulSet
metadata:
  name: {{ include "sparsed.name" . }}
  labels:
    {{- include "sparsed.labels" . | nindent 4 }}
spec:
  # Daemons share no graphs, so a second replica would answer differently.
  replicas: 1
  # With OrderedReady, an upgrade waits for ever on a pod that is not ready.
  podManagementPolicy: Parallel
  serviceName: {{ include "sparsed.name" . }}
  selector:
    matchLabels:
      {{- include "sparsed.selector" . | nindent 6 }}
  template:
    metadata:
      labels:
        {{- include "sparsed.labels" . | nindent 8 }}
    spec:
      automountServiceAccountToken: false
      # Service links would add SPARSED_* variables, which is how the daemon takes its settings.
      enableServiceLinks: false
      terminationGracePeriodSeconds: 60
      securityContext:
        runAsNonRoot: true
        runAsUser: 7070
        runAsGroup: 7070
        fsGroup: 7070
        fsGroupChangePolicy: OnRootMismatch
        seccompProfile:
          type: RuntimeDefault
      {{- range $field := list "runtimeClassName" "nodeSelector" "tolerations" "affinity" }}
      {{- with get $.Values $field }}
      {{- dict $field . | toYaml | nindent 6 }}
      {{- end }}
      {{- end }}
      {{- with .Values.image.pullSecrets }}
      imagePullSecrets:
        {{- toYaml . | nindent 8 }}
      {{- end }}
      containers:
        - name: sparsed
          image: "{{ .Values.image.repository }}:{{ .Values.image.tag | default .Chart.AppVersion | include "sparsed.text" }}"
          imagePullPolicy: {{ .Values.image.pullPolicy }}
          args:
            - --token-file=/run/secrets/sparsed/token
            - --read-token-file=/run/secrets/sparsed/read-token
            {{- if eq (int .Values.gpus) 0 }}
            - --devices=none
            {{- end }}
            {{- range .Values.args }}
            - {{ include "sparsed.text" . | quote }}
            {{- end }}
          ports:
            - name: http
              containerPort: 7070
          # Reading a large data directory back takes a while.
          startupProbe:
            httpGet:
              path: /readyz
              port: http
            periodSeconds: 2
            failureThreshold: 450
          readinessProbe:
            httpGet:
              path: /readyz
              port: http
            timeoutSeconds: 5
          livenessProbe:
            httpGet:
              path: /healthz
              port: http
            timeoutSeconds: 5
            failureThreshold: 6
          resources:
            {{- toYaml $resources | nindent 12 }}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities:
              drop: [ALL]
          volumeMounts:
            - name: data
              mountPath: /data
            - name: tokens
              mountPath: /run/secrets/sparsed
              readOnly: true
            - name: shm
              mountPath: /dev/shm
            - name: tmp
              mountPath: /tmp
      volumes:
        - name: tokens
          secret:
            secretName: {{ include "sparsed.secret" . }}
            defaultMode: 0440
        - name: shm
          emptyDir:
            medium: Memory
            sizeLimit: {{ .Values.sharedMemory }}
        - name: tmp
          emptyDir: {}
        {{- if not .Values.persistence.enabled }}
        - name: data
          emptyDir: {}
        {{- end }}
  {{- if .Values.persistence.enabled }}
  volumeClaimTemplates:
    - metadata:
        name: data
      spec:
        accessModes: [ReadWriteOnce]
        {{- with .Values.persistence.storageClass }}
        storageClassName: {{ . }}
        {{- end }}
        resources:
          requests:
            storage: {{ .Values.persistence.size }}
  {{- end }}
