# What `karmada: true` needs on Karmada's API server, beside the ServiceAccount of rbac.yaml.
# On a hub that no member has joined yet, apply karmada-namespace.yaml first.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: watchglass-karmada
rules:
  - apiGroups: [cluster.karmada.io]
    resources: [clusters]
    verbs: [list, watch]
  - apiGroups: [coordination.k8s.io]
    resources: [leases]
    resourceNames: [karmada-controller-manager]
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
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: watchglass-karmada
  namespace: karmada-cluster
rules:
  # The Leases of the Pull members' agents.
  - apiGroups: [coordination.k8s.io]
    resources: [leases]
    verbs: [list, watch]
  # These Secrets hold Karmada's own tokens for its members, which can do anything there.
  # Add resourceNames to allow only some of them.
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
