# A fact at the grain of an order line, from a file of order headers and a file of lines. The data is made up.
#
#   starload run pipeline.yaml
#   starload query pipeline.yaml 'select order_no, line_no, amount, freight from fact_order_lines order by 1, 2'
name: orders

dimensions:
  customer:
    source: {plugin: file, path: data/customers.csv}
    key: customer_no
    scd: 1
    columns: {customer_no: text, name: text, city: text}
  product:
    key: sku
    columns: {sku: text}
  day:
    calendar: {from: 2026-01-01, to: 2026-12-31}

facts:
  order_lines:
    source:
      plugin: duckdb
      # all_varchar keeps DuckDB from guessing types: the columns below say what they are.
      # Freight is shared out by value. Rounding the running total makes the shares add up to the header's.
      query: |
        WITH lines AS (
          SELECT *, quantity::INT * unit_price::DECIMAL(12,2) AS amount
          FROM read_csv('data/lines.csv', all_varchar = true)
        ), joined AS (
          SELECT lines.*, customer_no, ordered_on,
            freight::DECIMAL(12,2) / sum(amount) OVER (PARTITION BY order_no) AS rate,
            sum(amount) OVER (PARTITION BY order_no ORDER BY line_no::INT) AS so_far
          FROM lines LEFT JOIN read_csv('data/orders.csv', all_varchar = true) AS orders USING (order_no)
        )
        SELECT *, round(rate * so_far, 2) - round(rate * (so_far - amount), 2) AS freight FROM joined
    key: [order_no, line_no] # when a file changes, the rows replace those that were loaded
    time: ordered_on
    columns:
      order_no: bigint
      line_no: int
      ordered_on: date
      quantity: int
      amount: decimal(12,2)
      freight: decimal(12,2)
    lookups:
      customer_key: {dimension: customer, by: customer_no}
      product_key: {dimension: product, by: sku}
      day_key: {dimension: day, by: ordered_on}
