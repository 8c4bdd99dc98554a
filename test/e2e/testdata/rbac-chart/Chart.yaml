apiVersion: v2
name: reader
version: 1.0.0
