apiVersion: v1
kind: Service
metadata:
  name: {{ include "sparsed.name" . }}
  labels:
    {{- include "sparsed.labels" . | nindent 4 }}
spec:
  type: {{ .Values.service.type }}
  selector:
    {{- include "sparsed.selector" . | nindent 4 }}
  ports:
    - name: http
      port: {{ .Values.service.port }}
      targetPort: http
