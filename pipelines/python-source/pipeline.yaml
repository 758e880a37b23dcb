# Help-desk tickets from SQLite, through the Python source in source.py.
#
#   python3 -m venv .venv && . .venv/bin/activate && pip install ../../sdk/python
#   sqlite3 tickets.db < tickets.sql
#   starload run pipeline.yaml
name: helpdesk
timezone: Europe/Berlin

dimensions:
  queue:
    key: [queue]
    columns:
      queue: text

facts:
  tickets:
    source: {plugin: tickets, command: ./source.py, path: tickets.db}
    time: opened_at
    columns:
      id: bigint
      opened_at: timestamp
      minutes: int
    lookups:
      queue_key: {dimension: queue, by: [queue]}
