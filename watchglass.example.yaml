# yaml-language-server: $schema=./watchglass.schema.json
#
# Copy this to watchglass.yaml, keep the sections you need, and run `npm start`.
# Every key is described in docs/reference/configuration.md. Changes apply without a restart.

server:
  host: 127.0.0.1
  port: ${WATCHGLASS_PORT:-4680}

history:
  dir: ./data
  retention: 14d
  maxSize: 2GiB
  # postgres: postgres://watchglass@db/watchglass # for replicas: see docs/replicas.md

# probes:
#   defaultCheck: { type: tcp } # for upstreams that have no checks
#   maxRate: 200

# The etcd that holds APISIX's config. Its upstreams are probed by their own health checks.
etcd:
  - name: gw
    endpoints: [http://127.0.0.1:2379]
    prefix: /apisix
    # gateways: # each APISIX instance: its Control API, and metrics to show a stale config
    #   - { control: "http://127.0.0.1:9090", metrics: "http://127.0.0.1:9091" }
    # username: watchglass
    # password: ${ETCD_PASSWORD}
    # tls: { ca: ./ca.pem, cert: ./client.pem, key: ./client-key.pem }
  # - name: prod-etcd # its health alone, with no key read
  #   metrics: [http://10.0.1.1:2381]
  #   cluster: prod # whose trouble it then explains

# A standalone APISIX, which has no etcd.
# apisixFiles:
#   - { name: edge, file: ./apisix.yaml, gateways: [http://127.0.0.1:9090] }

# Upstreams that are in no etcd, in APISIX's upstream schema.
upstreams:
  - id: payments
    nodes:
      "127.0.0.1:8080": 1
    checks:
      active:
        http_path: /health
        healthy: { interval: 2, successes: 2 }
        unhealthy: { interval: 1, http_failures: 3 }

clusters:
  - name: prod
    kubeconfig: ~/.kube/config
    context: prod
    # apiServers: [https://10.0.1.1:6443, https://10.0.1.2:6443] # probe each replica by itself
    # karmada: true # a Karmada control plane: monitor its members too
    probe:
      interval: 5s
      failureThreshold: 30s
    watch:
      - resource: nodes
      - resource: deployments.apps
        namespace: shop
        labelSelector: tier=web
        # page: true # an unhealthy workload is otherwise only on screen

# Who is told of trouble. See docs/reference/alerts.md.
# alerts:
#   receivers:
#     - { name: chat, type: slack, url: "${SLACK_WEBHOOK_URL}" }
#     - { name: pager, type: alertmanager, url: http://127.0.0.1:9093 }
#   heartbeat: { interval: 1m }
