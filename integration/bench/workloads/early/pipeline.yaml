name: early

dimensions:
  tag:
    source: {plugin: file, path: data/tag.csv}
    key: tag_id
    columns: {tag_id: text}

facts:
  scan:
    source: {plugin: file, path: data/scans.csv}
    lookups:
      tag_key: {dimension: tag, by: tag_id}
