# The dimension manager. It issues the keys, and publishes each change to a folder.
name: crm

dimensions:
  customer:
    source: {plugin: file, path: "customers/*.csv"}
    key: customer_id
    changed_at: updated_at
    columns:
      customer_id: text
      segment: {type: text, scd: 1}
      city: text
    publish: {plugin: file, path: ../exchange/customer}
    providers: [sales, support]
    receipts: {plugin: file, path: "../exchange/receipts/*", follow: true}
    hold: true
