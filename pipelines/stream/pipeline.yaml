name: shop
timezone: UTC
warehouse: {plugin: postgres, url: "${DATABASE_URL}", schema: "${SHOP:-shop}"}

dimensions:
  customer:
    source: {plugin: kafka, brokers: "${BROKERS:-localhost:9092}", topic: "${SHOP:-shop}.customers"}
    key: customer_id
    changed_at: moved_at
    columns:
      customer_id: text
      city: text
  day:
    calendar: {from: 2026-01-01, to: 2030-12-31}

facts:
  sales:
    source: {plugin: kafka, brokers: "${BROKERS:-localhost:9092}", topic: "${SHOP:-shop}.sales"}
    time: sold_at
    columns:
      sold_at: timestamp
      amount: decimal(12,2)
    lookups:
      customer_key: {dimension: customer, by: customer_id}
      day_key: {dimension: day, by: sold_at}
