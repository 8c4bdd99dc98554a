apiVersion: v1
kind: Namespace
metadata: {name: acme-web}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: web, namespace: acme-web}
spec:
  selector:
    matchLabels: {app: web}
  template:
    metadata:
      labels: {app: web}
    spec:
      terminationGracePeriodSeconds: 1
      containers:
      - name: web
        image: node.test/tools:1
        command: [sh, -c, "echo hello from the pod | tee /index.html; exec httpd -f -p 8080 -h /"]
        resources:
          requests: {cpu: 10m}
