-- For Flink's lookup joins.
CREATE INDEX ON dim_employee (employee_id);
CREATE INDEX ON dim_promotion (promotion_id);
CREATE INDEX ON dim_store (store_id);
CREATE INDEX ON dim_payment (payment_id);
CREATE INDEX ON dim_channel (channel_id);
