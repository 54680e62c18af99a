{{- if not .Values.existingSecret }}
{{- $kept := (lookup "v1" "Secret" .Release.Namespace (include "sparsed.name" .)).data | default dict }}
apiVersion: v1
kind: Secret
metadata:
  name: {{ include "sparsed.name" . }}
  labels:
    {{- include "sparsed.labels" . | nindent 4 }}
data:
  {{- range list "token" "read-token" }}
  {{ . }}: {{ get $kept . | default (randAlphaNum 48 | b64enc) | quote }}
  {{- end }}
{{- end }}
