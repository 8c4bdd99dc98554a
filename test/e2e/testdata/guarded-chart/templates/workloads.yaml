apiVersion: apps/v1
kind: Deployment
metadata: {name: {{ .Release.Name }}}
spec:
  selector:
    matchLabels: {app: {{ .Release.Name }}}
  template:
    metadata:
      labels: {app: {{ .Release.Name }}, example.com/team: {{ .Values.team }}}
    spec:
      runtimeClassName: {{ .Values.runtimeClass }}
      containers: [{name: web, image: {{ quote .Values.image }}}]
---
apiVersion: apps/v1
kind: StatefulSet
metadata: {name: {{ .Release.Name }}-db}
spec:
  replicas: 0
  selector:
    matchLabels: {app: {{ .Release.Name }}-db}
  template:
    metadata:
      labels: {app: {{ .Release.Name }}-db}
    spec:
      tolerations: [{key: {{ .Values.taint }}, value: shared, effect: NoSchedule}]
      containers: [{name: db, image: "postgres:18"}]
  volumeClaimTemplates:
  - metadata: {name: data}
    spec:
      storageClassName: {{ .Values.storageClass }}
      accessModes: [ReadWriteOnce]
      resources: {requests: {storage: 1Gi}}
---
apiVersion: batch/v1
kind: CronJob
metadata: {name: {{ .Release.Name }}}
spec:
  schedule: "@daily"
  suspend: true
  jobTemplate:
    spec:
      template:
        spec:
          restartPolicy: Never
          priorityClassName: {{ .Values.priorityClass }}
          containers: [{name: job, image: {{ quote .Values.jobImage }}}]
