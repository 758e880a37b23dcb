# A fact provider on PostgreSQL.
name: support
warehouse: {plugin: postgres, url: "${DATABASE_URL}", schema: "${DATABASE_SCHEMA:-support}"}

dimensions:
  customer:
    manager: crm
    source: {plugin: file, path: "../exchange/customer/*"}
    acknowledge: {plugin: file, path: ../exchange/receipts}
    key: customer_id
    columns: {customer_id: text, segment: text, city: text}

facts:
  tickets:
    source: {plugin: file, path: "tickets/*.csv"}
    time: opened_on
    columns: {ticket_no: int, opened_on: date}
    lookups:
      customer_key: {dimension: customer, by: customer_id}

aggregates:
  complaints:
    fact: tickets
    group_by: {segment: customer_key.segment, city: customer_key.city}
    measures: {tickets: count}
