# All that Soloist needs, in the Kubernetes namespace that holds its Leases.
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: soloist
rules:
  - apiGroups: [coordination.k8s.io]
    resources: [leases]
    verbs: [get, list, create, patch, delete]
