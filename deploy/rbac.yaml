# The least that Watchglass needs in a cluster, for watches on nodes and deployments.
# Give each resource that you watch a rule, and remove the others. See docs/reference/permissions.md.
apiVersion: v1
kind: Namespace
metadata:
  name: watchglass
  labels:
    pod-security.kubernetes.io/enforce: restricted
---
apiVersion: v1
kind: ServiceAccount
metadata:
  name: watchglass
  namespace: watchglass
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: watchglass
rules:
  - apiGroups: [""]
    resources: [nodes]
    verbs: [list, watch]
  - apiGroups: [apps]
    resources: [deployments]
    verbs: [list, watch]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: watchglass
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: ClusterRole
  name: watchglass
subjects:
  - kind: ServiceAccount
    name: watchglass
    namespace: watchglass
