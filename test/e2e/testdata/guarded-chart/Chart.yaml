apiVersion: v2
name: guarded
version: 1.0.0
