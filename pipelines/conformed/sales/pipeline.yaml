# A fact provider on DuckDB.
name: sales

dimensions:
  customer:
    manager: crm
    source: {plugin: file, path: "../exchange/customer/*"}
    acknowledge: {plugin: file, path: ../exchange/receipts}
    key: customer_id
    columns: {customer_id: text, segment: text, city: text}

facts:
  orders:
    source: {plugin: file, path: "orders/*.csv"}
    time: ordered_on
    columns: {order_no: int, ordered_on: date, amount: "decimal(10,2)"}
    lookups:
      customer_key: {dimension: customer, by: customer_id}

aggregates:
  revenue:
    fact: orders
    group_by: {segment: customer_key.segment, city: customer_key.city}
    measures: {revenue: sum(amount)}
