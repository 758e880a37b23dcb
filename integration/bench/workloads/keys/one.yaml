name: keys

dimensions:
  card:
    source: {plugin: file, path: "data/card.csv*"}
    key: card_id
    columns: {card_id: text, card_no: int}

facts:
  payment:
    source: {plugin: file, path: "data/payments.csv*"}
    time: paid_at
    columns: {paid_at: timestamp, amount: "decimal(12,2)", card_no: int}
    lookups:
      card_key: {dimension: card, by: card_id}
