# Refunds into the warehouse, and each also to a webhook, through the sink plugin in main.go.
#
#   go build -o plugins/starload-plugin-hook .
#   WEBHOOK_URL=https://hooks.example/refunds starload run pipeline.yaml
name: refunds

dimensions:
  store:
    key: [store]
    columns:
      store: text

facts:
  refunds:
    source: {plugin: file, path: refunds.csv}
    time: refunded_at
    columns:
      refund_no: bigint
      refunded_at: timestamp
      amount: decimal(12,2)
    lookups:
      store_key: {dimension: store, by: [store]}
    sinks:
      - warehouse
      - {plugin: hook, url: "${WEBHOOK_URL}"}
