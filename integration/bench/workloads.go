package main

import "slices"

// matrix is the workloads that set Starload beside a peer or a limit, in the order of the table in the docs.
var matrix = []workload{
	variant("csv", func(*mart) {}),
	trips("csv-quoted", manyTrips, runQuoted),
	trips("csv-gzip", manyTrips, runGzip),
	trips("jsonl", manyTrips, runJSON),
	trips("parquet", manyTrips, converted("parquet", sqlPeer, polarsPeer)),
	trips("avro", manyTrips, converted("avro", polarsPeer)),
	trips("debezium", fewerTrips, runDebezium),
	{name: "kafka", needs: "postgres", size: 2_000_000, run: runStream},
	trips("postgres", fewerTrips, served("postgres", "STARLOAD_TEST_POSTGRES")),
	trips("mysql", fewerTrips, served("mysql", "STARLOAD_TEST_MYSQL")),
	trips("sqlite", fewerTrips, converted("sqlite", polarsPeer)),
	trips("duckdb", manyTrips, converted("duckdb", sqlPeer, polarsPeer)),
	trips("go-plugin", fewerTrips, runGoPlugin),
	trips("python-dicts", fewerTrips, pythonPlugin("dicts")),
	trips("python-tables", manyTrips, pythonPlugin("tables")),
	trips("tiny-files", fewerTrips, runTinyFiles),
	trips("huge-file", 10_000_000, runHugeFile),

	on("postgres", trips("to-postgres", manyTrips, runIntoPostgres)),
	trips("to-parquet", manyTrips, intoFile("parquet")),
	trips("to-csv", manyTrips, intoFile("csv")),
	trips("to-kafka", fewerTrips, runIntoKafka),

	variant("integer-keys", keys(4, integerKey)),
	variant("uuid-keys", keys(4, uuidKey)),
	variant("long-keys", keys(4, longKey)),
	variant("composite-keys", keys(4, compositeKey)),
	variant("skewed", func(m *mart) { m.skewed = true }),
	variant("1-lookup", keys(1, textKey)),
	variant("12-lookups", keys(12, textKey)),
	variant("0%-unknown", unknown(0)),
	variant("10%-unknown", unknown(10)),
	variant("100%-unknown", unknown(100)),
	variant("deep-history", deep),
	trips("disk-map", manyTrips, keyMap("disk")),
	trips("redis-map", manyTrips, keyMap("redis")),

	trips("expressions", manyTrips, runExpressions),
	on("", trips("keyed", fewerTrips, runKeyed)),
	trips("aggregates", manyTrips, runAggregates),
	{name: "snapshot", size: 1_000_000, run: runSnapshot},
	{name: "late", size: 10_000_000, run: runLate},
	trips("replica", fewerTrips, runReplica),
	trips("check", manyTrips, runCheck),
	trips("plan", manyTrips, runPlan),

	{name: "star", size: 10_000_000, run: runStar},
	{name: "star-parquet", needs: "duckdb", size: 10_000_000, run: runParquet},
	{name: "early", needs: "duckdb", size: 16_000_000, run: runEarly},
}

// The other workloads compare Starload with itself.
var workloads = slices.Concat(matrix, []workload{
	unsized(trips("cores", 10_000_000, runCores)),
	{name: "growth", run: runGrowth},
	{name: "upsert", run: runUpsert},
	{name: "idle", run: runIdle},
	{name: "latency", needs: "postgres", run: runLatency},
	{name: "memory", run: runMemory},
	{name: "disk", run: runDisk},
	{name: "redis", run: runRedis},
	{name: "ready", run: runReady},
	{name: "placeholders", run: runPlaceholders},
})

// on moves a workload to another warehouse, or with "" to both.
func on(warehouse string, w workload) workload {
	w.needs = warehouse
	return w
}

func unsized(w workload) workload {
	w.size = 0
	return w
}
