# Each change is also a fact, which must find the version that it opened.
name: growth

dimensions:
  customer:
    source: {plugin: file, path: data/customer.csv}
    key: customer_id
    changed_at: changed_at
    columns: {customer_id: text, name: text, category: text}

facts:
  visit:
    source: {plugin: file, path: data/customer.csv}
    time: changed_at
    columns: {changed_at: timestamp}
    lookups:
      customer_key: {dimension: customer, by: customer_id}
