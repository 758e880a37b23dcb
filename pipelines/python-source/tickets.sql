create table tickets (id integer primary key, opened_at text, queue text, minutes integer);
insert into tickets values
    (1, '2026-03-02 09:15:00', 'billing', 12),
    (2, '2026-03-02 11:40:00', 'delivery', 45),
    (3, '2026-03-03 08:05:00', 'billing', null);
