-- Each script reads the file once, so a view will do.
SET preserve_insertion_order = false;
BEGIN;
CREATE TEMP VIEW staged AS FROM read_csv('data/members.csv', header = true, auto_detect = false, columns = {
    member_id: 'TEXT', name: 'TEXT', email: 'TEXT', phone: 'TEXT', street: 'TEXT', city: 'TEXT', region: 'TEXT',
    postcode: 'TEXT', segment: 'TEXT', credit_limit: 'INT', born: 'DATE'});
