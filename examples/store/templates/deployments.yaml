{{- range $name := list "api" "worker" }}
{{- $own := get $.Values $name }}
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: {{ $name }}
spec:
  replicas: {{ $own.replicas }}
  selector:
    matchLabels: {app: {{ $name }}}
  template:
    metadata:
      labels: {app: {{ $name }}}
    spec:
      containers:
        - name: app
          image: example.org/{{ $name }}:1
          resources: {{- toYaml $own.resources | nindent 12 }}
{{- end }}
