CREATE TABLE sales (
    order_no BIGINT, sold_at TIMESTAMP_LTZ(3), amount DECIMAL(12, 2), customer_id STRING, product_id STRING,
    employee_id STRING, promotion_id STRING, store_id STRING, payment_id STRING, channel_id STRING,
    read_at AS PROCTIME(), WATERMARK FOR sold_at AS sold_at - INTERVAL '1' SECOND
) WITH (
    'connector' = 'kafka', 'properties.bootstrap.servers' = '${BENCH_BROKERS}', 'topic' = '${BENCH_TOPIC}',
    'scan.startup.mode' = 'earliest-offset', 'scan.bounded.mode' = 'latest-offset', 'properties.max.poll.records' = '5000',
    'format' = 'json', 'json.timestamp-format.standard' = 'ISO-8601'
);

-- The tables below take their options from these three.
CREATE TABLE warehouse WITH (
    'connector' = 'jdbc', 'url' = 'jdbc:postgresql://${PGHOST}:${PGPORT}/${PGDATABASE}?reWriteBatchedInserts=true',
    'username' = '${PGUSER}', 'password' = '${PGPASSWORD}'
);
CREATE TABLE scanned WITH ('scan.fetch-size' = '10000', 'scan.auto-commit' = 'false') LIKE warehouse;
CREATE TABLE cached WITH ('lookup.cache' = 'PARTIAL', 'lookup.partial-cache.max-rows' = '100000') LIKE warehouse;

-- Versions are read in no order, so their watermark stays behind all sales until the table ends.
CREATE TABLE customer (
    customer_key INT, customer_id STRING, valid_from TIMESTAMP(3), since AS CAST(valid_from AS TIMESTAMP_LTZ(3)),
    WATERMARK FOR since AS since - INTERVAL '999' DAY(3), PRIMARY KEY (customer_id) NOT ENFORCED
) WITH ('table-name' = '(SELECT * FROM dim_customer WHERE customer_key > 0) members') LIKE scanned;
CREATE TABLE product (
    product_key INT, product_id STRING, valid_from TIMESTAMP(3), since AS CAST(valid_from AS TIMESTAMP_LTZ(3)),
    WATERMARK FOR since AS since - INTERVAL '999' DAY(3), PRIMARY KEY (product_id) NOT ENFORCED
) WITH ('table-name' = '(SELECT * FROM dim_product WHERE product_key > 0) members') LIKE scanned;

CREATE TABLE employee (employee_key INT, employee_id STRING) WITH ('table-name' = 'dim_employee') LIKE cached;
CREATE TABLE promotion (promotion_key INT, promotion_id STRING) WITH ('table-name' = 'dim_promotion') LIKE cached;
CREATE TABLE store (store_key INT, store_id STRING) WITH ('table-name' = 'dim_store') LIKE cached;
CREATE TABLE payment (payment_key INT, payment_id STRING) WITH ('table-name' = 'dim_payment') LIKE cached;
CREATE TABLE channel (channel_key INT, channel_id STRING) WITH ('table-name' = 'dim_channel') LIKE cached;

CREATE TABLE fact_sale (
    customer_key INT, product_key INT, employee_key INT, promotion_key INT, store_key INT, payment_key INT, channel_key INT,
    order_no BIGINT, sold_at TIMESTAMP(3), amount DECIMAL(12, 2), load_id BIGINT
) WITH ('table-name' = 'fact_sale', 'sink.buffer-flush.max-rows' = '10000') LIKE warehouse;

INSERT INTO fact_sale
SELECT customer_key, product_key, employee_key, promotion_key, store_key, payment_key, channel_key,
    order_no, CAST(sold_at AS TIMESTAMP(3)), amount, 1
FROM sales s
JOIN employee FOR SYSTEM_TIME AS OF s.read_at ON employee.employee_id = s.employee_id
JOIN promotion FOR SYSTEM_TIME AS OF s.read_at ON promotion.promotion_id = s.promotion_id
JOIN store FOR SYSTEM_TIME AS OF s.read_at ON store.store_id = s.store_id
JOIN payment FOR SYSTEM_TIME AS OF s.read_at ON payment.payment_id = s.payment_id
JOIN channel FOR SYSTEM_TIME AS OF s.read_at ON channel.channel_id = s.channel_id
JOIN customer FOR SYSTEM_TIME AS OF s.sold_at ON customer.customer_id = s.customer_id
JOIN product FOR SYSTEM_TIME AS OF s.sold_at ON product.product_id = s.product_id;
