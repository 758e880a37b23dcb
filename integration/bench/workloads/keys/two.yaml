name: keys

dimensions:
  card:
    source: {plugin: file, path: "data/card.csv*"}
    key: card_id
    columns: {card_id: text, card_no: int}
    key_map: {plugin: disk}
  device:
    source: {plugin: file, path: "data/device.csv*"}
    key: device_id
    columns: {device_id: text, device_no: int}
    key_map: {plugin: disk}

facts:
  payment:
    source: {plugin: file, path: "data/payments.csv*"}
    time: paid_at
    columns: {paid_at: timestamp, amount: "decimal(12,2)", card_no: int, device_no: int}
    lookups:
      card_key: {dimension: card, by: card_id}
      device_key: {dimension: device, by: device_id}
