# Watchglass, watching the cluster that it runs in. Apply rbac.yaml first, make the Secret, and
# name your image below. See docs/deploy.md.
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
apiVersion: v1
kind: PersistentVolumeClaim
metadata:
  name: watchglass
  namespace: watchglass
spec:
  accessModes: [ReadWriteOnce]
  resources:
    requests:
      # Saved incidents come on top of history.maxSize.
      storage: 5Gi
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: watchglass
  namespace: watchglass
spec:
  # The history has one writer, so the old pod must go before the new one comes.
  replicas: 1
  strategy:
    type: Recreate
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
        - name: data
          persistentVolumeClaim: { claimName: watchglass }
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
