# Two replicas of Watchglass on your PostgreSQL, in place of kubernetes.yaml. Apply rbac.yaml first,
# make the Secret with `token` and `postgres`, and name your image below. See docs/replicas.md.
apiVersion: v1
kind: ConfigMap
metadata:
  name: watchglass
  namespace: watchglass
data:
  watchglass.yaml: |
    server:
      host: 0.0.0.0
      port: 4680
    auth:
      mode: token
      token: ${WATCHGLASS_TOKEN}
    history:
      postgres: ${DATABASE_URL}
      dir: /data
      retention: 14d
      maxSize: 2GiB
    clusters:
      - name: local
        inCluster: true
        # Each needs a rule in rbac.yaml.
        watch:
          - resource: nodes
          - resource: deployments.apps
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: watchglass
  namespace: watchglass
spec:
  minAvailable: 1
  unhealthyPodEvictionPolicy: AlwaysAllow
  selector:
    matchLabels:
      app.kubernetes.io/name: watchglass
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: watchglass
  namespace: watchglass
spec:
  replicas: 2
  strategy:
    rollingUpdate: { maxUnavailable: 0, maxSurge: 1 }
  selector:
    matchLabels:
      app.kubernetes.io/name: watchglass
  template:
    metadata:
      labels:
        app.kubernetes.io/name: watchglass
    spec:
      serviceAccountName: watchglass
      # Otherwise the Service sets WATCHGLASS_PORT to a URL, which a config might read.
      enableServiceLinks: false
      # Neither should die with the node that the other is reporting on.
      topologySpreadConstraints:
        - topologyKey: kubernetes.io/hostname
          maxSkew: 1
          whenUnsatisfiable: DoNotSchedule
          nodeTaintsPolicy: Honor
          matchLabelKeys: [pod-template-hash]
          labelSelector:
            matchLabels:
              app.kubernetes.io/name: watchglass
      securityContext:
        runAsNonRoot: true
        runAsUser: 1000
        runAsGroup: 1000
        fsGroup: 1000
        fsGroupChangePolicy: OnRootMismatch
        seccompProfile:
          type: RuntimeDefault
      containers:
        - name: watchglass
          image: registry.example.com/watchglass:0.1.0
          args: [serve, --config, /etc/watchglass/watchglass.yaml]
          env:
            - name: WATCHGLASS_TOKEN
              valueFrom:
                secretKeyRef: { name: watchglass, key: token }
            - name: DATABASE_URL
              valueFrom:
                secretKeyRef: { name: watchglass, key: postgres }
            - name: WATCHGLASS_REPLICA_HOST
              valueFrom:
                fieldRef: { fieldPath: status.podIP }
          ports:
            - { name: http, containerPort: 4680 }
          # With server.basePath, these paths start with it.
          startupProbe:
            httpGet: { path: /livez, port: http }
            periodSeconds: 2
            failureThreshold: 60
          livenessProbe:
            httpGet: { path: /livez, port: http }
            timeoutSeconds: 5
            failureThreshold: 6
          readinessProbe:
            httpGet: { path: /readyz, port: http }
            timeoutSeconds: 5
          resources:
            requests: { cpu: 100m, memory: 256Mi }
            limits: { memory: 1Gi }
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities:
              drop: [ALL]
          volumeMounts:
            - { name: config, mountPath: /etc/watchglass, readOnly: true }
            - { name: data, mountPath: /data }
            - { name: tmp, mountPath: /tmp }
      volumes:
        - name: config
          configMap: { name: watchglass }
        # Only a copy of what PostgreSQL holds, of up to history.maxSize.
        - name: data
          emptyDir: { sizeLimit: 3Gi }
        - name: tmp
          emptyDir: {}
---
apiVersion: v1
kind: Service
metadata:
  name: watchglass
  namespace: watchglass
spec:
  selector:
    app.kubernetes.io/name: watchglass
  ports:
    - { name: http, port: 80, targetPort: http }
