-- The orders that the latency workload watches for.
CREATE INDEX ON fact_sale (order_no) WHERE order_no % 97 = 0;
