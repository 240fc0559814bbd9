# Karmada makes this namespace when its first member joins, and rbac-karmada.yaml needs it before then.
# Never delete it: it holds the members' Secrets. That is why it has a file of its own, which
# `kubectl delete -f rbac-karmada.yaml` leaves alone.
apiVersion: v1
kind: Namespace
metadata:
  name: karmada-cluster
  labels:
    namespace.karmada.io/skip-auto-propagation: "true"
