# Orders from a paged HTTP API, through the source plugin in main.go.
#
#   go build -o plugins/starload-plugin-api .
#   ORDERS_URL=https://shop.example/orders ORDERS_TOKEN=... starload run pipeline.yaml
name: orders

dimensions:
  country:
    key: [code]
    columns:
      code: text

facts:
  orders:
    source: {plugin: api, url: "${ORDERS_URL}", token: "${ORDERS_TOKEN}"}
    time: placed_at
    columns:
      id: bigint
      placed_at: timestamp
      total: decimal(12,2)
    lookups:
      country_key: {dimension: country, by: [shipping.country]}
