# State is on the heap and there are no checkpoints: Flink's fastest form, which would not survive a crash.
state.backend.type: hashmap
restart-strategy.type: none
pipeline.object-reuse: true
table.local-time-zone: UTC
taskmanager.memory.network.min: 256m
taskmanager.memory.network.max: 256m
heartbeat.timeout: 10min
pekko.ask.timeout: 10min
rest.bind-address: 127.0.0.1
jobmanager.bind-host: 127.0.0.1
taskmanager.bind-host: 127.0.0.1
