export const etcdSample = `etcd:
  - name: gw
    endpoints: [http://127.0.0.1:2379]
    prefix: /apisix`;

export const upstreamSample = `upstreams:
  - id: payments
    nodes: { "127.0.0.1:8080": 1 }
    checks:
      active: { http_path: /health }`;

export const clusterSample = `clusters:
  - name: prod
    kubeconfig: ~/.kube/config
    watch:
      - resource: deployments.apps`;
