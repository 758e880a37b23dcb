name: snapshot

dimensions:
  member:
    source: {plugin: file, path: data/members.csv}
    mode: snapshot
    key: member_id
    columns:
      member_id: text
      name: text
      email: text
      phone: text
      street: text
      city: text
      region: text
      postcode: text
      segment: text
      credit_limit: int
      born: date
