# One small lookup, so that writing is most of the work.
name: upsert

dimensions:
  store:
    key: store_id
    columns: {store_id: text}

facts:
  sale:
    source: {plugin: file, path: "data/sales*.csv"}
    columns: {order_no: bigint, sold_at: timestamp, amount: "decimal(12,2)"}
    lookups:
      store_key: {dimension: store, by: store_id}
