# What `karmada: true` needs on Karmada's API server, beside the ServiceAccount of rbac.yaml.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: watchglass-karmada
rules:
  - apiGroups: [cluster.karmada.io]
    resources: [clusters]
    verbs: [list, watch]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: watchglass-karmada
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: ClusterRole
  name: watchglass-karmada
subjects:
  - kind: ServiceAccount
    name: watchglass
    namespace: watchglass
---
# These Secrets hold Karmada's own tokens for its members, which can do anything there.
# Add resourceNames to allow only some of them.
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: watchglass-karmada
  namespace: karmada-cluster
rules:
  - apiGroups: [""]
    resources: [secrets]
    verbs: [get]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: watchglass-karmada
  namespace: karmada-cluster
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: Role
  name: watchglass-karmada
subjects:
  - kind: ServiceAccount
    name: watchglass
    namespace: watchglass
