-- The statements behind wrapped.tsv and bare.tsv. The connector took its snapshot after the first insert.
create table item (
  id int primary key, name text not null, price numeric(10,2) not null, weight numeric, listed date,
  seen_ms timestamp(3), seen_us timestamp, seen_at timestamptz, tag uuid, extra jsonb, active boolean, notes text);
alter table item alter notes set storage external;
insert into item values (1, 'Kettle', 24.99, 1.250, '2026-01-05', '2026-01-05 10:00:00.123', '2026-01-05 10:00:00.123456',
  '2026-01-05 10:00:00.5+02', '0b9f3c1e-7a52-4d08-9c41-5e2f6a7b8c9d', '{"b":1,"a":[true]}', true, repeat('long ', 440));

insert into item values (2, 'Crème "brûlée" torch', -0.05, 12345678901234567890.5, '1969-12-31', '1969-12-31 23:59:59.999',
  null, null, null, null, false, null);
update item set price = 27.50 where id = 1;
begin; update item set price = 28 where id = 1; update item set price = 29 where id = 1; commit;
insert into item (id, name, price) values (3, 'Toaster', 1234567.89);
delete from item where id = 2;
update item set id = 4 where id = 3;
select pg_logical_emit_message(true, 'note', 'hello');
alter table item replica identity full;
delete from item where id = 4;
insert into item (id, name, price) values (2, 'Torch', 5);
truncate item;
