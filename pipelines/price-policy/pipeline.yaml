# Products that get a new version only when the price moves by more than 5%, through the SCD plugin in main.go.
#
#   go build -o plugins/starload-plugin-price .
#   starload run pipeline.yaml
name: prices

dimensions:
  product:
    source: {plugin: file, path: prices.csv}
    key: [sku]
    changed_at: updated_at
    scd: {plugin: price, column: price, percent: 5}
    columns:
      sku: text
      category: text
      price: {type: decimal(10,2), scd: 6} # price_current follows even the small moves
