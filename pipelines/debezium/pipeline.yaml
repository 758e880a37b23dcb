name: inventory

dimensions:
  product:
    source: {plugin: file, path: events/products.jsonl, format: debezium}
    key: id
    columns:
      id: int
      name: {type: text, scd: 1}
      price: decimal(10,2) # events without a schema do not give the scale, so it must be the source column's
      description: text

facts:
  orders:
    source: {plugin: file, path: events/orders.jsonl, format: debezium}
    key: order_id
    time: ordered_at
    columns:
      order_id: {type: int, from: id}
      ordered_at: {type: timestamp, format: epoch_us}
      status: text
    lookups:
      product_key: {dimension: product, by: product_id}
