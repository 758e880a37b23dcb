name: star

dimensions:
  customer:
    source: {plugin: file, path: "data/customer*.csv"}
    key: customer_id
    changed_at: changed_at
    columns: {customer_id: text, name: text, category: text}
  product:
    source: {plugin: file, path: "data/product*.csv"}
    key: product_id
    changed_at: changed_at
    columns: {product_id: text, name: text, category: text}
  employee:
    source: {plugin: file, path: "data/employee*.csv"}
    key: employee_id
    changed_at: changed_at
    scd: 1
    columns: {employee_id: text, name: text, category: text}
  promotion:
    source: {plugin: file, path: "data/promotion*.csv"}
    key: promotion_id
    changed_at: changed_at
    scd: 1
    columns: {promotion_id: text, name: text, category: text}
  store:
    source: {plugin: file, path: "data/store*.csv"}
    key: store_id
    changed_at: changed_at
    scd: 1
    columns: {store_id: text, name: text, category: text}
  payment:
    source: {plugin: file, path: "data/payment*.csv"}
    key: payment_id
    changed_at: changed_at
    scd: 1
    columns: {payment_id: text, name: text, category: text}
  channel:
    source: {plugin: file, path: "data/channel*.csv"}
    key: channel_id
    changed_at: changed_at
    scd: 1
    columns: {channel_id: text, name: text, category: text}

facts:
  sale:
    source: {plugin: file, path: "data/sales.*"}
    time: sold_at
    columns:
      order_no: bigint
      sold_at: timestamp
      amount: decimal(12,2)
    lookups:
      customer_key: {dimension: customer, by: customer_id}
      product_key: {dimension: product, by: product_id}
      employee_key: {dimension: employee, by: employee_id}
      promotion_key: {dimension: promotion, by: promotion_id}
      store_key: {dimension: store, by: store_id}
      payment_key: {dimension: payment, by: payment_id}
      channel_key: {dimension: channel, by: channel_id}
