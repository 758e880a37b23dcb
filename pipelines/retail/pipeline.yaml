# A small wholesaler's star: who bought what, when, and on which terms.
name: retail
timezone: UTC

dimensions:
  customer:
    source: {plugin: file, path: "data/customers/*.csv"}
    key: customer_id
    changed_at: updated_at
    columns:
      customer_id: text
      name: {type: text, scd: 1} # a new name replaces the old one everywhere
      city: text                 # a new city opens a new version

  product:
    source: {plugin: file, path: "data/products/*.csv"}
    key: sku
    changed_at: updated_at
    columns:
      sku: text
      description: {type: text, scd: 1}
      list_price: decimal(8,2)

  terms: # no source: its members are the combinations that the sales bring
    key: [channel, payment]
    columns: {channel: text, payment: text}

  day:
    calendar: {from: 2026-01-01, to: 2026-12-31}

facts:
  sales:
    source: {plugin: file, path: "data/sales/*.csv"}
    time: sold_at
    columns:
      order_no: bigint
      sold_at: timestamp
      quantity: int
      amount: {type: "decimal(12,2)", expr: quantity * unit_price}
    lookups:
      customer_key: {dimension: customer, by: customer_id}
      product_key: {dimension: product, by: sku}
      terms_key: {dimension: terms, by: [channel, payment]}
      day_key: {dimension: day, by: sold_at}
