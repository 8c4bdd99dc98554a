apiVersion: v2
name: painter
version: 1.0.0
