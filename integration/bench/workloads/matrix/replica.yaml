name: provider

dimensions:
  rider:
    manager: taxi
    table: replica_rider
    source: {plugin: file, path: published/*}
    key: rider_id
    columns: {rider_id: text, label: text, tier: text}
