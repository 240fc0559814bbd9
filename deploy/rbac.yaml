# The least that Watchglass needs in a cluster, for its built-in watches and for watches on nodes
# and deployments. Give each resource that you watch a rule, and remove the others.
# See docs/reference/permissions.md.
apiVersion: v1
kind: Namespace
metadata:
  name: watchglass
  labels:
    pod-security.kubernetes.io/enforce: restricted
    # A Karmada hub would copy it to every member, and delete it there when it is deleted here.
    namespace.karmada.io/skip-auto-propagation: "true"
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
  # The built-in watches on APIServices and on Warning events.
  - apiGroups: [apiregistration.k8s.io]
    resources: [apiservices]
    verbs: [list, watch]
  - apiGroups: [""]
    resources: [events]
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
---
# The Leases of the controller manager, the scheduler and the API servers.
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: watchglass
  namespace: kube-system
rules:
  - apiGroups: [coordination.k8s.io]
    resources: [leases]
    verbs: [list, watch]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: watchglass
  namespace: kube-system
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: Role
  name: watchglass
subjects:
  - kind: ServiceAccount
    name: watchglass
    namespace: watchglass
