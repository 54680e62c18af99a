{{/* 52 characters leave room for the hash that Kubernetes adds to a StatefulSet's name in a label. */}}
{{- define "sparsed.name" -}}
{{- ternary .Release.Name (printf "%s-sparsed" .Release.Name) (contains "sparsed" .Release.Name) | trunc 52 | trimSuffix "-" -}}
{{- end }}

{{/* A number from a values file is a float, which would print as 1e+06. */}}
{{- define "sparsed.text" -}}
{{- ternary (toJson .) (toString .) (kindIs "float64" .) -}}
{{- end }}

{{- define "sparsed.secret" -}}
{{- .Values.existingSecret | default (include "sparsed.name" .) -}}
{{- end }}

{{- define "sparsed.selector" -}}
app.kubernetes.io/name: sparsed
app.kubernetes.io/instance: {{ .Release.Name | quote }}
{{- end }}

{{- define "sparsed.labels" -}}
{{ include "sparsed.selector" . }}
app.kubernetes.io/version: {{ .Chart.AppVersion | quote }}
app.kubernetes.io/managed-by: {{ .Release.Service }}
{{- end }}
