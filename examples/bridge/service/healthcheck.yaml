path: /healthz
port: 8412
interval_seconds: 10
