apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: canvases.art.example.com}
spec:
  group: art.example.com
  scope: Namespaced
  names: {plural: canvases, kind: Canvas, shortNames: [cv]}
  versions:
  - name: v1
    served: true
    storage: true
    subresources: {status: {}}
    schema:
      openAPIV3Schema:
        type: object
        properties:
          spec: {type: object, properties: {color: {type: string}}}
          status: {type: object, properties: {paintedBy: {type: string}}}
